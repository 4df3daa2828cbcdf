-- Writes a new row of five elements each time: 1,000 stations in turn, hourly.
-- Arguments: the round, which picks the year, a token, and the dataset.

local path
local start
local sent = 0

function init(arguments)
  start = 1609459200 + arguments[1] * 365 * 86400
  wrk.headers["Authorization"] = "Bearer " .. arguments[2]
  wrk.headers["Content-Type"] = "text/csv"
  path = "/v1/datasets/" .. arguments[3] .. "/rows"
end

function request()
  sent = sent + 1
  local time = os.date("!%Y-%m-%dT%H:%M:%SZ", start + math.floor(sent / 1000) * 3600)
  local row = string.format("A%04d,%s,%.1f,%.1f,%d,0,%.1f\n", sent % 1000, time,
    30 * math.random(), 980 + 40 * math.random(), math.random(20, 100), 8 * math.random())
  return wrk.format("POST", path, nil, "station,time,TEM,PRS,RHU,PRE_1h,WIN_S_Avg_10mi\n" .. row)
end
