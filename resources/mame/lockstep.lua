-- Holds MAME still between frames and serves the commands that games/emulated/machine.py lists.
-- Only text crosses the standard streams, which are in text mode on Windows.

-- MAME runs this script again whenever a board resets itself.
if _G.kumite_is_serving then return end
_G.kumite_is_serving = true

local machine = manager.machine
local bulk = assert(io.open("bulk", "r+b"))
local space, readers
local inputs, held = {}, 0
local probes, watched = {}, {}
local commands = {}

local function reply(text)
  io.stdout:write("\n@ok ", text or "", "\n")
  io.stdout:flush()
end

local function send(data, text)
  bulk:seek("set")
  assert(bulk:write(data))
  assert(bulk:flush())
  reply(#data .. " " .. (text or ""))
end

local function read_probes()
  local values = {}
  for index = 1, #probes do
    local probe = probes[index]
    local address = probe.address
    if probe.pointer >= 0 then address = address + space:read_u32(probe.pointer) end
    values[index] = probe.read(space, address)
  end
  return values
end

local sound = dofile("sound.lua")

-- Each picture is a large string, which would otherwise start a collection of the whole heap.
collectgarbage("setpause", 400)

-- Returns to MAME until its next frame.
local next_frame = coroutine.yield

-- MAME saves and loads after the frame callback. Pausing keeps it from running on meanwhile.
local function let_mame_act()
  emu.pause()
  next_frame()
  emu.unpause()
end

function commands.hello(cpu)
  local device = machine.devices[cpu] or error("this machine has no CPU named " .. cpu, 0)
  space = device.spaces["program"]
  readers = { space.read_u8, space.read_u16, [4] = space.read_u32 }
  reply("MAME " .. emu.app_version())
end

-- Port tags and field names differ by driver and version. Type tokens do not, so they come first.
function commands.bind(name)
  local by_token, by_name
  for _, port in pairs(machine.ioport.ports) do
    for field_name, field in pairs(port.fields) do
      if field.type_class ~= "dipswitch" or field_name == name then
        if machine.ioport:input_type_to_token(field.type, field.player) == name then
          by_token = by_token or {}
          by_token[#by_token + 1] = field
        elseif field_name == name then
          by_name = { field }
        end
      end
    end
  end
  inputs[#inputs + 1] = by_token or by_name or {}
  reply((by_token or by_name) and "1" or "0")
end

function commands.probes(text)
  probes, watched = {}, {}
  for address, size, pointer, watch in text:gmatch("(%d+),(%d+),(-?%d+),(%d)") do
    probes[#probes + 1] = {
      address = tonumber(address), read = readers[tonumber(size)], pointer = tonumber(pointer)
    }
    if watch == "1" then watched[#watched + 1] = #probes end
  end
  reply()
end

function commands.peek()
  reply(table.concat(read_probes(), " "))
end

local function run(text)
  local mask, frames = text:match("(%d+) (%d+)")
  mask = tonumber(mask)
  if mask ~= held then
    for index, fields in ipairs(inputs) do
      local bit = 1 << (index - 1)
      if (mask ~ held) & bit ~= 0 then
        for _, field in ipairs(fields) do field:set_value(mask & bit ~= 0 and 1 or 0) end
      end
    end
    held = mask
  end
  local before, lines = #watched > 0 and read_probes(), {}
  for frame = 1, tonumber(frames) do
    next_frame()
    sound.end_frame()
    local values, changed = read_probes(), false
    lines[frame] = table.concat(values, " ")
    for _, index in ipairs(watched) do changed = changed or values[index] ~= before[index] end
    if changed then break end
  end
  return table.concat(lines, ";")
end

function commands.run(text)
  reply(run(text))
end

-- screen:pixels() is a frame late, so it would be wrong just after a load.
function commands.picture(more)
  local width, height = machine.video:snapshot_size()
  send(machine.video:snapshot_pixels(), width .. " " .. height .. more)
end

function commands.show(text)
  commands.picture("|" .. run(text))
end

function commands.listen(text)
  sound.listen(text == "1")
  reply()
end

function commands.sound(frames)
  send(sound.of_last_frames(tonumber(frames)))
end

function commands.memory(text)
  local start, size, step = text:match("(%d+) (%d+) (%d+)")
  start, size, step = tonumber(start), tonumber(size), tonumber(step)
  if size == 1 then -- MAME refuses a range that is no longer than its step
    send(string.char(space:read_u8(start)))
  else
    send(space:read_range(start, start + size * step - 1, 8, step))
  end
end

function commands.write(text)
  local address, step, bytes = text:match("(%d+) (%d+) (%x+)")
  address = tonumber(address)
  for byte in bytes:gmatch("%x%x") do
    space:write_u8(address, tonumber(byte, 16))
    address = address + tonumber(step)
  end
  reply()
end

function commands.ram()
  local step, largest, answer = space.shift == 3 and 8 or 1, 0, ""
  for _, entry in ipairs(space.map.entries) do
    local size = (entry.address_end - entry.address_start + 1) // step
    if entry.read.handlertype == "ram" and entry.write.handlertype == "ram" and size > largest then
      largest = size
      answer = table.concat({ entry.address_start, size, step, space.endianness }, " ")
    end
  end
  reply(answer)
end

function commands.save()
  machine:save("snapshot")
  let_mame_act()
  reply()
end

function commands.load()
  machine:load("snapshot")
  let_mame_act()
  sound.forget()
  reply()
end

local serve = coroutine.create(function()
  for line in io.stdin:lines() do
    local name, text = line:match("^(%a+) ?(.-)\r?$")
    commands[name](text)
  end
  bulk:close()
  for _, name in ipairs({ "bulk", "states/snapshot.sta" }) do os.remove(name) end
end)

-- The input ends when Kumite closes the game or dies, and MAME goes with it.
emu.register_frame_done(function()
  if coroutine.status(serve) == "dead" then return end
  local fine, problem = coroutine.resume(serve)
  if not fine then
    io.stdout:write("\n@error ", (tostring(problem):gsub("\n", " ")), "\n")
    io.stdout:flush()
  end
  if coroutine.status(serve) == "dead" then machine:exit() end
end)
