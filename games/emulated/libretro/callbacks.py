"""The callbacks that a core makes on every frame, in machine code.

In Python, they took a sixth of Stella's time.
"""

import ctypes
import mmap
from typing import Any

DEVICE_JOYPAD = 1
_KEPT_SAMPLES = 2**22  # over a minute of sound
_SAMPLE_BYTES = 4  # left and right

# Button 256 asks for all of them at once.
_INPUT_STATE = f"""
@pads = global [2 x i16] zeroinitializer

define signext i16 @input_state(i32 %port, i32 %device, i32 %index, i32 %button) {{
  %is_joypad = icmp eq i32 %device, {DEVICE_JOYPAD}
  %is_plugged = icmp ult i32 %port, 2
  %exists = and i1 %is_joypad, %is_plugged
  br i1 %exists, label %read, label %nothing
read:
  %place = getelementptr [2 x i16], [2 x i16]* @pads, i32 0, i32 %port
  %pad = load i16, i16* %place
  %narrow = trunc i32 %button to i16
  %shift = and i16 %narrow, 15
  %shifted = lshr i16 %pad, %shift
  %one = and i16 %shifted, 1
  %wants_all = icmp eq i32 %button, 256
  %answer = select i1 %wants_all, i16 %pad, i16 %one
  ret i16 %answer
nothing:
  ret i16 0
}}

define void @input_poll() {{
  ret void
}}
"""

# As in RetroArch, a frame stays where the core drew it. No data means that the last one stays.
_VIDEO = """
@frame = global [4 x i64] zeroinitializer

define void @video_refresh(i64 %data, i32 %width, i32 %height, i64 %pitch) {
  %is_new = icmp ne i64 %data, 0
  br i1 %is_new, label %note, label %done
note:
  %across = zext i32 %width to i64
  %down = zext i32 %height to i64
  store i64 %data, i64* getelementptr ([4 x i64], [4 x i64]* @frame, i32 0, i32 0)
  store i64 %across, i64* getelementptr ([4 x i64], [4 x i64]* @frame, i32 0, i32 1)
  store i64 %down, i64* getelementptr ([4 x i64], [4 x i64]* @frame, i32 0, i32 2)
  store i64 %pitch, i64* getelementptr ([4 x i64], [4 x i64]* @frame, i32 0, i32 3)
  br label %done
done:
  ret void
}
"""

# Samples go round a ring, and `sample_count` counts all that there have been.
_AUDIO = f"""
@ring = global i32* null
@sample_count = global i64 0

define i64 @audio_sample_batch(i32* %data, i64 %count) {{
start:
  %ring = load i32*, i32** @ring
  %before = load i64, i64* @sample_count
  %after = add i64 %before, %count
  store i64 %after, i64* @sample_count
  br label %test
test:
  %index = phi i64 [0, %start], [%next, %copy]
  %has_more = icmp ult i64 %index, %count
  br i1 %has_more, label %copy, label %done
copy:
  %source = getelementptr i32, i32* %data, i64 %index
  %sample = load i32, i32* %source, align 2
  %number = add i64 %before, %index
  %place = and i64 %number, {_KEPT_SAMPLES - 1}
  %target = getelementptr i32, i32* %ring, i64 %place
  store i32 %sample, i32* %target
  %next = add i64 %index, 1
  br label %test
done:
  ret i64 %count
}}

define void @audio_sample(i16 signext %left, i16 signext %right) {{
  %pair = alloca i16, i32 2, align 4
  %second = getelementptr i16, i16* %pair, i32 1
  store i16 %left, i16* %pair
  store i16 %right, i16* %second
  %data = bitcast i16* %pair to i32*
  call i64 @audio_sample_batch(i32* %data, i64 1)
  ret void
}}
"""
_NAMES = ("input_state", "input_poll", "video_refresh", "audio_sample", "audio_sample_batch")


class FrameCallbacks:
    def __init__(self) -> None:
        import llvmlite.binding as llvm

        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        target = llvm.Target.from_default_triple().create_target_machine(jit=True)
        module = llvm.parse_assembly(_INPUT_STATE + _VIDEO + _AUDIO)
        self._engine = llvm.create_mcjit_compiler(module, target)
        self._engine.finalize_object()
        self.pads = self._global("pads", ctypes.c_uint16 * 2)
        self.frame = self._global("frame", ctypes.c_uint64 * 4)  # address, width, height and pitch
        self.sample_count = self._global("sample_count", ctypes.c_uint64)
        self._ring = mmap.mmap(-1, _KEPT_SAMPLES * _SAMPLE_BYTES)
        start = ctypes.addressof(ctypes.c_char.from_buffer(self._ring))
        self._global("ring", ctypes.c_void_p).value = start
        self.functions = {
            name: ctypes.c_void_p(self._engine.get_function_address(name)) for name in _NAMES
        }

    def samples_since(self, count: int) -> bytes:
        """Returns those that came after `sample_count` was `count`, as far as they are kept."""
        now = self.sample_count.value
        size = min(now - count, _KEPT_SAMPLES) * _SAMPLE_BYTES
        end = now % _KEPT_SAMPLES * _SAMPLE_BYTES
        if size <= end:
            return self._ring[end - size : end]
        return self._ring[end - size :] + self._ring[:end]

    def _global(self, name: str, kind: Any) -> Any:
        return kind.from_address(self._engine.get_global_value_address(name))
