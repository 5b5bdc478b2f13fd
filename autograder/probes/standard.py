"""The probes that every function of tensors gets, from one description of how to call it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from autograder.observations import Observation
from autograder.probes.kit import Case, Code, Observations, ShapeOf, parameter_shapes, probe

OTHER_DEVICE = "meta"
"""It has shapes but no values, so any machine can stand in for a GPU."""
DEVICE_CLASH = re.compile(r"expected device|same device|two (different )?devices")

CHANGED_INPUT = (
    "Your code writes into its input. `+=`, assigning to elements and methods whose names end in "
    "`_` all do that; make a new tensor."
)
CUT_GRADIENT = (
    "The values are right, but a gradient is not. `.data`, `.detach()`, `.item()` and "
    "`torch.tensor(...)` all cut a value off from the backward pass."
)
WRONG_DEVICE = (
    "A tensor is made on the CPU whatever the input's device, so this would fail on a GPU. Pass "
    "`device=x.device` when you make it, or use `register_buffer` for one made in `__init__`."
)


@dataclass(frozen=True)
class Call:
    """A function or module, its inputs by name with their axes, and its output's axes."""

    function: Callable[..., Any]
    inputs: dict[str, tuple[Tensor, str]]
    output_axes: str

    @property
    def tensors(self) -> list[Tensor]:
        return [tensor.clone() for tensor, _ in self.inputs.values()]

    @property
    def parameters(self) -> dict[str, nn.Parameter]:
        if not isinstance(self.function, nn.Module):
            return {}
        return dict(sorted(self.function.named_parameters(remove_duplicate=False)))


MakeCall: TypeAlias = Callable[[Code, Case], Call]


def random_inputs(case: Case, **axes: str) -> dict[str, tuple[Tensor, str]]:
    return {name: (case.tensor(layout), layout) for name, layout in axes.items()}


def standard_probes(exercise: str) -> Callable[[MakeCall], MakeCall]:
    def register(make_call: MakeCall) -> MakeCall:
        def prepare(code: Code, case: Case, note: str = "") -> Call:
            call = make_call(code, case)
            inputs = (f"{name} of {case.text(axes)}" for name, (_, axes) in call.inputs.items())
            case.given = ", ".join(inputs) + note
            if isinstance(call.function, nn.Module):
                case.with_weights(call.function)
            return call

        @probe(exercise, "shape")
        def shapes(code: Code, case: Case) -> Observations:
            call = prepare(code, case)
            if isinstance(call.function, nn.Module):
                yield parameter_shapes(call.function)
            yield _output(call, ShapeOf(call.function(*call.tensors)))

        @probe(exercise)
        def values(code: Code, case: Case) -> Observations:
            call = prepare(code, case)
            tensors = call.tensors
            with torch.no_grad():
                output = call.function(*tensors)
            yield _output(call, output)
            for (name, (_, axes)), tensor in zip(call.inputs.items(), tensors, strict=True):
                yield unchanged(name, tensor, axes)

        @probe(exercise)
        def gradients(code: Code, case: Case) -> Observations:
            yield from _gradients(prepare(code, case), case)

        @probe(exercise, once=True)
        def scattered_input(code: Code, case: Case) -> Observations:
            call = prepare(code, case, " (not contiguous in memory)")
            yield _output(call, call.function(*map(_scattered, call.tensors)))

        @probe(exercise, once=True)
        def single_token(code: Code, case: Case) -> Observations:
            case.sizes.update(B=1, T=1)
            call = prepare(code, case)
            yield _output(call, call.function(*call.tensors))

        @probe(exercise, once=True)
        def other_device(code: Code, case: Case) -> Observations:
            case.sizes.update(B=1, T=2)  # answers with loops are slow on the meta device
            yield on_other_device(prepare(code, case, " on another device"))

        return make_call

    return register


def unchanged(name: str, value: object, axes: str = "") -> Observation:
    what = f"the caller's {name} after the call"
    return Observation(what, value, axes=axes, advice=CHANGED_INPUT)


def _output(call: Call, value: object) -> Observation:
    return Observation("the output", value, axes=call.output_axes)


def _gradients(call: Call, case: Case) -> Observations:
    tensors = [tensor.requires_grad_(tensor.is_floating_point()) for tensor in call.tensors]
    output = call.function(*tensors)
    upstream = case.tensor(call.output_axes)
    if output.requires_grad:
        # A masked score has no meaningful gradient, and right answers differ on it.
        output.backward(upstream.where(output.isfinite(), 0))
    leaves = {**dict(zip(call.inputs, tensors, strict=True)), **call.parameters}
    for name, leaf in leaves.items():
        if leaf.is_floating_point():
            axes = call.inputs[name][1] if name in call.inputs else ""
            gradient = "missing" if leaf.grad is None else leaf.grad
            yield Observation(f"the gradient of {name}", gradient, axes=axes, advice=CUT_GRADIENT)


def _scattered(tensor: Tensor) -> Tensor:
    """The same values, with the axes stored in the opposite order."""
    backwards = tuple(reversed(range(tensor.dim())))
    return tensor.permute(backwards).contiguous().permute(backwards)


def on_other_device(call: Call) -> Observation:
    if isinstance(call.function, nn.Module):
        call.function.to(OTHER_DEVICE)
    try:
        with torch.no_grad(), _CopiesLeaveMeta():
            output = call.function(*(tensor.to(OTHER_DEVICE) for tensor in call.tensors))
        clashed = output.device.type != OTHER_DEVICE
    except Exception as error:
        # Any other failure means only that the code needs values, which is allowed.
        clashed = bool(DEVICE_CLASH.search(str(error)))
    where = "on two devices" if clashed else "all on the input's device"
    return Observation("the tensors that your code uses", where, advice=WRONG_DEVICE)


class _CopiesLeaveMeta(TorchFunctionMode):
    """A GPU lets its values be assigned into a CPU tensor. Meta has none, so skip the copy."""

    def __torch_function__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        is_assignment = func is Tensor.__setitem__ and isinstance(args[2], Tensor)
        if is_assignment and args[2].is_meta and not args[0].is_meta:
            return None
        return func(*args, **(kwargs or {}))
