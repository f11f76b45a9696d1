-- Put before each script that works on the fleet's fixed keys, which share one hash slot.
local state, members, overrides = KEYS[1], KEYS[2], KEYS[3]
local streams = {broad = KEYS[4], narrow = KEYS[5]}
local fresh_epoch, shards, bell = ARGV[1], ARGV[2], ARGV[3]

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

-- With no sender, the bell says that the epoch or the members have changed.
local function ring_for_change()
  redis.call('PUBLISH', bell, '')
end

local function begin_epoch()
  redis.call('UNLINK', streams.broad, streams.narrow)
  redis.call('HSET', state, 'epoch', fresh_epoch, 'shards', shards, 'broad', 0, 'narrow', 0)
  ring_for_change()
  return fresh_epoch
end

local function epoch()
  return redis.call('HGET', state, 'epoch') or begin_epoch()
end

-- A stream's ids are 1-0, 2-0 and so on. The last is noted outside the stream, so that a lost stream shows.
local function head(name)
  return tonumber(redis.call('HGET', state, name))
end

-- Nodes that write format 1 do not keep this note up, so it falls behind once one of them adds to the narrow stream.
local function narrow_note()
  return epoch() .. ' ' .. head('narrow')
end

local function has_met_format_1()
  return head('narrow') > 0 and redis.call('HGET', state, 'format2') ~= narrow_note()
end

local function number_of(stream_entry)
  return tonumber(stream_entry[1]:match('^%d+'))
end

local function add(list, ...)
  for _, item in ipairs({...}) do
    list[#list + 1] = item
  end
  return list
end

-- Both hashes hold '<time> <text>'. Gives the fields whose time is later than the one given, and deletes the others.
local function fields_after(hash, time)
  local found, fields = {}, redis.call('HGETALL', hash)
  for i = 1, #fields, 2 do
    local at, text = fields[i + 1]:match('^(%d+) (.*)$')
    if at and tonumber(at) > time then
      add(found, {name = fields[i], at = tonumber(at), text = text})
    else
      redis.call('HDEL', hash, fields[i])
    end
  end
  return found
end

local MISSING_MILLIS = 60000

local function register(id, name)
  redis.call('HSET', members, id, now .. ' ' .. name)
  redis.call('PEXPIRE', members, MISSING_MILLIS)
end

local function add_members(reply)
  for _, member in ipairs(fields_after(members, now - MISSING_MILLIS)) do
    add(reply, member.name, member.text, math.max(0, now - member.at))
  end
  return reply
end
