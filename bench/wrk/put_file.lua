-- Stores an incompressible file under a new name each time.
-- Arguments: the round, which picks the day, a token, the size, and any query for the URL.

local body
local start
local query
local sent = 0

function init(arguments)
  start = 1609459200 + arguments[1] * 86400
  query = arguments[4] or ""
  wrk.headers["Authorization"] = "Bearer " .. arguments[2]
  local bytes = {}
  for i = 1, tonumber(arguments[3]) do
    bytes[i] = string.char(math.random(0, 255))
  end
  body = table.concat(bytes)
end

function request()
  sent = sent + 1
  local time = os.date("!%Y%m%d%H%M%S", start + math.floor(sent / 1000) * 300)
  local name = string.format("Z_SURF_I_5%04d_%s_O_AWS_FTM.BIN", sent % 1000, time)
  return wrk.format("PUT", "/v1/files/uploads/" .. name .. query, nil, body)
end
