"""Compiling the kernels as CuPy would, with no device."""

import re

from cuda.bindings import nvrtc

from gensim_ext.hct.backends.cuda.source import compiler_options


def compile_cubin(source, num_topics, architecture):
    """Return the cubin, or None if compiling failed, and the compiler's log."""
    options = [*compiler_options(num_topics), f"-arch={architecture}", "--std=c++17", "-ftz=true"]
    options = [option.encode() for option in (*options, "--ptxas-options=-v")]
    _, program = nvrtc.nvrtcCreateProgram(source.encode(), b"kernels.cu", 0, [], [])
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    log, cubin = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1]), None
    nvrtc.nvrtcGetProgramLog(program, log)
    if status == nvrtc.nvrtcResult.NVRTC_SUCCESS:
        cubin = bytearray(nvrtc.nvrtcGetCUBINSize(program)[1])
        nvrtc.nvrtcGetCUBIN(program, cubin)
    nvrtc.nvrtcDestroyProgram(program)
    return cubin, log.decode().rstrip("\0")


def resources(log):
    """Return each kernel's registers a thread, bytes of local memory and bytes spilled."""
    pattern = r"properties for (\w+)\D+(\d+) bytes stack frame, (\d+) bytes spill.*?Used (\d+) reg"
    return {
        name: {"registers": int(registers), "local": int(local), "spilled": int(spilled)}
        for name, local, spilled, registers in re.findall(pattern, log, re.DOTALL)
    }
