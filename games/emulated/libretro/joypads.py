"""The joypads that a core reads, through a callback in machine code.

A core asks for every button on every frame. Answering from Python took a tenth of Stella's time.
"""

import ctypes

DEVICE_JOYPAD = 1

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


class Joypads:
    def __init__(self) -> None:
        import llvmlite.binding as llvm

        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        target = llvm.Target.from_default_triple().create_target_machine(jit=True)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(_INPUT_STATE), target)
        self._engine.finalize_object()
        self.pads = (ctypes.c_uint16 * 2).from_address(
            self._engine.get_global_value_address("pads")
        )
        self.callbacks = {
            name: ctypes.c_void_p(self._engine.get_function_address(name))
            for name in ("input_state", "input_poll")
        }
