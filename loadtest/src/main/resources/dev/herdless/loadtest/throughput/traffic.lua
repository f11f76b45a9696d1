-- The wrk script that sends a Traffic. Arguments: a file with the request and its placeholders,
-- the numbers of keys and variants, how the next request is picked, how many were sent before, and the number of routes.
local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  local template = assert(io.open(args[1], "rb")):read("*a")
  local keys, variants, before = tonumber(args[2]), tonumber(args[3]), tonumber(args[5])
  local routes = tonumber(args[6])
  local count = keys * variants
  sent = 0
  math.randomseed(before)

  local pick = ({
    IN_TURN = function() return (before + sent) % count end,
    TWICE = function()
      local n = before + sent
      return math.max(0, math.floor(n / 2) - n % 2 * 100) % count
    end,
    RANDOM = function() return math.random(count) - 1 end,
    -- A rank whose logarithm is uniform has Zipf's distribution with exponent 1.
    ZIPF = function() return math.floor(count ^ math.random()) - 1 end,
  })[args[4]]

  -- With many keys each request is made as it is sent, so the placeholders are found only once.
  local names = {}
  local pattern = template:gsub("%%", "%%%%"):gsub("{(%l+)}", function(name)
    local slot = ({ number = "%08d", variant = "%d", route = "%d" })[name]
    names[#names + 1] = slot and name
    return slot
  end)
  local values = {}
  local function format(n)
    for i, name in ipairs(names) do
      values[i] = name == "number" and n % keys or name == "route" and n % keys % routes or math.floor(n / keys)
    end
    return pattern:format(unpack(values))
  end
  local ready = {}
  for n = 0, math.min(count, 2000) - 1 do
    ready[n] = format(n)
  end

  next_request = function()
    local n = pick()
    sent = sent + 1
    return ready[n] or format(n)
  end
end

function request()
  return next_request()
end

function done(summary)
  local errors = summary.errors
  print(string.format("sent=%d completed=%d bytes=%.0f failed=%d", threads[1]:get("sent"), summary.requests,
    summary.bytes, errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
