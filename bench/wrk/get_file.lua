-- Fetches files at random. Argument: a file of their names, one a line.

local requests = {}

function init(arguments)
  wrk.headers["Cache-Control"] = "no-cache"
  for name in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("GET", "/v1/files/" .. name)
  end
end

function request()
  return requests[math.random(#requests)]
end
