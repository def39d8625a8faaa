"""Set system properties in the Java runtime that is compiled into Tika.

It reads neither TMPDIR nor HOME, and its wrapper passes it no options, so JNI is the only way to
keep copies of users' files out of /tmp and a font cache out of their home folder.
"""

import ctypes
from collections.abc import Mapping
from ctypes import POINTER, byref, c_void_p

# Places in the function tables of the JNI specification.
_ATTACH_CURRENT_THREAD = 4
_FIND_CLASS, _GET_STATIC_METHOD_ID, _CALL_STATIC_OBJECT_METHOD_A, _NEW_STRING_UTF = 6, 113, 116, 167
_STRING = b"Ljava/lang/String;"


def _call(interface: c_void_p, place: int, *arguments: object) -> c_void_p:
    address = ctypes.cast(interface, POINTER(POINTER(c_void_p)))[0][place]
    function = ctypes.CFUNCTYPE(c_void_p, *[c_void_p] * (1 + len(arguments)))(address)
    return c_void_p(function(interface, *arguments))


def set_properties(library: str, properties: Mapping[str, str]) -> None:
    """`library` must have started its runtime."""
    machine, env = c_void_p(), c_void_p()
    ctypes.CDLL(library).JNI_GetCreatedJavaVMs(byref(machine), 1, byref(ctypes.c_int()))
    _call(machine, _ATTACH_CURRENT_THREAD, byref(env), None)
    system = _call(env, _FIND_CLASS, b"java/lang/System")
    signature = b"(%s%s)%s" % (_STRING, _STRING, _STRING)
    method = _call(env, _GET_STATIC_METHOD_ID, system, b"setProperty", signature)
    if not method:
        raise RuntimeError("this build of Tika cannot be told where to keep its temporary files")
    for pair in properties.items():
        strings = (c_void_p * 2)(*(_call(env, _NEW_STRING_UTF, text.encode()) for text in pair))
        _call(env, _CALL_STATIC_OBJECT_METHOD_A, system, method, strings)
