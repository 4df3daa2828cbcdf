-- Writes a new row of five elements each time: 1,000 stations in turn, hourly from 2021.
-- Arguments: a token, and the dataset.

local path
local sent = 0

function init(arguments)
  wrk.headers["Authorization"] = "Bearer " .. arguments[1]
  wrk.headers["Content-Type"] = "text/csv"
  path = "/v1/datasets/" .. arguments[2] .. "/rows"
end

function request()
  sent = sent + 1
  local time = os.date("!%Y-%m-%dT%H:%M:%SZ", 1609459200 + math.floor(sent / 1000) * 3600)
  local row = string.format("A%04d,%s,%.1f,%.1f,%d,0,%.1f\n", sent % 1000, time,
    30 * math.random(), 980 + 40 * math.random(), math.random(20, 100), 8 * math.random())
  return wrk.format("POST", path, nil, "station,time,TEM,PRS,RHU,PRE_1h,WIN_S_Avg_10mi\n" .. row)
end
