"""A numba pipeline that optimises the whole program once, at its entry, to compile faster.

By default numba optimises each function together with all that it calls and makes machine code
of that, so a helper ten calls deep is compiled ten times. Only the entry's machine code ever runs.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _CalleeLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Holds a function's LLVM code for its callers to link, and makes no machine code."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # numba stores a pointer in each function's machine code, and here there is none.
        return SimpleNamespace(set_env=lambda name, environment: None)


class _EntryLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Holds the whole program, once the callees are linked in."""

    def _optimize_final_module(self) -> None:
        # Vector instructions do the same arithmetic in the same order, so no result changes.
        passes, builder = self._codegen._module_pass_manager(
            slp_vectorize=True, loop_vectorize=False
        )
        passes.run(self._final_module, builder)


class _Compiler(Compiler):  # type: ignore[misc]
    library_class: type

    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = self.library_class(codegen, function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class CalleeCompiler(_Compiler):
    """For a function that only compiled code calls."""

    library_class = _CalleeLibrary


class EntryCompiler(_Compiler):
    """For a function that Python calls."""

    library_class = _EntryLibrary
