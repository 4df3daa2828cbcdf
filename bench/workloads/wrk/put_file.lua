-- Stores an incompressible file under a new name each time. Arguments: a token, and the size.

local body
local sent = 0

function init(arguments)
  wrk.headers["Authorization"] = "Bearer " .. arguments[1]
  local bytes = {}
  for i = 1, tonumber(arguments[2]) do
    bytes[i] = string.char(math.random(0, 255))
  end
  body = table.concat(bytes)
end

function request()
  sent = sent + 1
  local time = os.date("!%Y%m%d%H%M%S", 1609459200 + math.floor(sent / 1000) * 300)
  local name = string.format("Z_SURF_I_5%04d_%s_O_AWS_FTM.BIN", sent % 1000, time)
  return wrk.format("PUT", "/v1/files/uploads/" .. name, nil, body)
end
