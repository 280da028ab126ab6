-- Collects MAME's sound for lockstep.lua, as 16-bit stereo, and cuts it at the ends of frames.

local machine = manager.machine
local SAMPLE_BYTES, RATE = 4, 48000
-- MAME mixes 50 times a second, whatever the frame rate. A frame's sound is therefore taken from
-- a little earlier, where it is sure to be complete.
local MIX_SECONDS = 1 / 50
local DELAY_SECONDS = MIX_SECONDS + 0.001
local KEPT_FRAMES = 3600

local sound = {}
local is_listening, is_registered = false, false
local blocks, oldest, newest = {}, 1, 0 -- each has its samples, and the times that they span
local frame_ends, frame = {}, 0

local function to_16_bits(level)
  return math.floor(math.max(-1, math.min(1, level)) * 32767)
end

-- Newer versions give the callback each hooked speaker's channels, as numbers from -1 to 1.
local function mix(speakers)
  local tags, left, right = {}, {}, {}
  for tag in pairs(speakers) do tags[#tags + 1] = tag end
  table.sort(tags) -- so that the sums are the same in every run
  for _, tag in ipairs(tags) do
    local names = machine.sounds[tag].io_names
    for channel, levels in ipairs(speakers[tag]) do
      local name = (names[channel] or ""):lower()
      local to_left, to_right = name:find("right") and 0 or 1, name:find("left") and 0 or 1
      for index = 1, #levels do
        left[index] = (left[index] or 0) + levels[index] * to_left
        right[index] = (right[index] or 0) + levels[index] * to_right
      end
    end
  end
  local samples = {}
  for index = 1, #left do
    samples[index] = string.pack("=i2i2", to_16_bits(left[index]), to_16_bits(right[index]))
  end
  return table.concat(samples)
end

local function take_block(speakers)
  if not is_listening then return end
  local now = emu.time()
  local from = blocks[newest] and blocks[newest].to or now - MIX_SECONDS
  if now > from then
    local samples = speakers and mix(speakers) or machine.sound:get_samples()
    newest = newest + 1
    blocks[newest] = { from = from, to = now, samples = samples }
  end
end

-- Returns how many of a block's bytes come before a time.
local function bytes_before(block, time)
  local part = math.max(0, math.min(1, (time - block.from) / (block.to - block.from)))
  return math.floor(part * (#block.samples // SAMPLE_BYTES) + 0.5) * SAMPLE_BYTES
end

function sound.forget()
  blocks, oldest, newest = {}, 1, 0
  frame_ends, frame = { [0] = emu.time() }, 0
end

function sound.listen(wanted)
  is_listening = wanted
  sound.forget()
  for _, device in pairs(machine.sounds or {}) do
    if device.speaker then device.hook = wanted end
  end
  if wanted and not is_registered then
    is_registered = true
    emu.register_sound_update(take_block)
  end
end

function sound.end_frame()
  if not is_listening then return end
  frame = frame + 1
  frame_ends[frame], frame_ends[frame - KEPT_FRAMES - 1] = emu.time(), nil
  local first_end = frame_ends[frame - KEPT_FRAMES]
  while first_end and oldest < newest and blocks[oldest].to < first_end - DELAY_SECONDS do
    blocks[oldest], oldest = nil, oldest + 1
  end
end

function sound.of_last_frames(count)
  if frame == 0 or newest == 0 then return "" end
  local from = frame_ends[math.max(frame - count, frame - KEPT_FRAMES, 0)] - DELAY_SECONDS
  local to = frame_ends[frame] - DELAY_SECONDS
  local first = newest
  while first > oldest and blocks[first].from > from do first = first - 1 end
  local missed = math.max(0, math.min(blocks[first].from, to) - from)
  local level = blocks[first].samples:sub(1, SAMPLE_BYTES) -- a machine's silence need not be 0
  local parts = { level:rep(math.floor(missed * RATE + 0.5)) }
  for index = first, newest do
    local block = blocks[index]
    parts[#parts + 1] = block.samples:sub(bytes_before(block, from) + 1, bytes_before(block, to))
  end
  return table.concat(parts)
end

return sound
