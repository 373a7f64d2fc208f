"""What an operator does with memory, whatever it is wired to. It shares no code with the rules.

The tables hold the operators that the tests use, not all that there are.
"""

from functools import lru_cache

from graphlaw.graph.schema import DataType, OpDef

COPIES = {"Identity", "ReadVariableOp", "TensorMove", "MemcpyAsync"}
CONSTANTS = {"Const", "Constant", "FileConstant"}
VARIABLES = {"Variable", "VariableV2", "VarHandleOp"}
VIEWS = {"Reshape", "Bitcast", "Flatten", "FlattenV2", "ExpandDims", "ReFormat", "StopGradient"} | {
    stem + version for stem in ("Squeeze", "Unsqueeze") for version in ("", "V2", "V3")
}
LOOPS = {"While", "_While", "StatelessWhile"}
BRANCHING = {"If", "_If", "StatelessIf", "Case", "StatelessCase"}
FLOW = {"Switch", "Merge", "Enter", "Exit", "NextIteration", "Identity"}
"""Each has a form with "Ref" in front, which hands on its buffer whatever that holds."""
SCOPE_WRITERS = {"HcomAllReduce", "HcomAllGather", "HcomReduceScatter", "HcomReduce"}
USE_NO_VALUE = {"Shape", "ShapeN", "Rank", "Size", "Cmo"}
ASSIGNS = {"Assign", "AssignVariableOp"}
ELEMENTWISE_UPDATES = {"Assign", "AssignAdd", "AssignSub", "ApplyMomentum", "ApplyAdam"}
HANDLE_UPDATES = {"AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp"}
REF_PAIRS = {
    **{name: {0: 0} for name in (*ELEMENTWISE_UPDATES, "Scatter", "StridedSliceAssignD")},
    "InplaceAddRmsNorm": {0: 0, 2: 1},
}
"""{output: input}, for a node whose ports have no names."""
WRITES_WITHOUT_OUTPUT = {"ApplyMomentum": {1}, "ApplyAdam": {1, 2}, **{name: {0} for name in HANDLE_UPDATES}}
RESOURCE = DataType.Value("DT_RESOURCE")


@lru_cache(maxsize=20_000)
def operator_of(encoded):
    """Nodes that differ only in name and wiring share one Operator, so each is parsed once."""
    return Operator(OpDef.FromString(encoded))


class Operator:
    def __init__(self, op):
        self.op, self.attrs = op, set(op.attr)
        self.type = self.text("original_type") if op.type == "FrameworkOp" else op.type
        self.flow = stem if (stem := self.type.removeprefix("Ref")) in FLOW else None
        self.outputs = len(op.output_desc)
        self.is_constant, self.is_variable = self.type in CONSTANTS, self.type in VARIABLES
        self.is_argument, self.is_result = self.type in ("Data", "RefData"), self.type == "NetOutput"
        self.is_loop, self.is_branching = self.type in LOOPS, self.type in BRANCHING
        self.is_trigger = self.type == "ControlTrigger"  # It runs once its control inputs are done or dead.
        self.is_invariant = self.flag("is_constant")
        self.is_handle = self.type == "VarHandleOp" or (self.is_argument and op.output_desc[0].dtype == RESOURCE)
        self.is_split = self.flag("_output_reuse_input") and self.flag("_no_padding_continuous_output")
        self.is_concat = self.flag("_output_reuse_input") and self.flag("_no_padding_continuous_input")
        self.is_elementwise = self.type in ELEMENTWISE_UPDATES or self.type in HANDLE_UPDATES
        self.overwrites = self.type in SCOPE_WRITERS or self.is_loop or self.flag("_input_mutable")
        self.must_stay = self.flag("_cannot_be_deleted")
        self.shared_name = self.text("shared_name")
        self.parent_index = _number(op, "_parent_node_index")
        self.result_indexes = [_number(desc, "_parent_node_index") for desc in op.input_desc if self.is_result]
        self.input_rows, self.rows = [_rows(d) for d in op.input_desc], [_rows(d) for d in op.output_desc]
        self.input_dtypes, self.dtypes = [d.dtype for d in op.input_desc], [d.dtype for d in op.output_desc]
        self.slice = self._slice()
        self.has_parts = bool(self.is_split or self.is_concat or self.slice)
        self.ref_pairs = self._ref_pairs()
        self.written = {*self.ref_pairs.values(), *WRITES_WITHOUT_OUTPUT.get(self.type, ())}
        self.reuses = {out: desc.reuse_input_index for out, desc in enumerate(op.output_desc) if desc.reuse_input}
        self.lies_in = {
            out: desc.attr["ref_var_src_var_name"].s.decode()
            for out, desc in enumerate(op.output_desc)
            if "ref_var_src_var_name" in desc.attr
        }

    def flag(self, name):
        return name in self.attrs and self.op.attr[name].b

    def text(self, name):
        return self.op.attr[name].s.decode() if name in self.attrs else ""

    def number(self, name):
        return _number(self.op, name)

    def changed(self, change):
        """The operator that `change` makes of a copy of this one's OpDef."""
        op = OpDef()
        op.CopyFrom(self.op)
        change(op)
        return operator_of(op.SerializeToString(deterministic=True))

    def _ref_pairs(self):
        inputs, outputs = self._port_names("input"), self._port_names("output")
        if self.flow or self.type in VIEWS or self.type == "RefSelect":
            return {}
        if not outputs:
            return REF_PAIRS.get(self.type, {})
        return {out: inputs[name] for name, out in outputs.items() if name in inputs}

    def _port_names(self, side):
        if f"_{side}_name_key" not in self.attrs:
            return {}
        keys, values = (self.op.attr[f"_{side}_name_{half}"].list for half in ("key", "value"))
        return dict(zip(keys.s, values.i, strict=True))

    def _slice(self):
        """The share of input 0 that a slice assignment touches, as (from, to) within 0 to 1."""
        if self.type != "StridedSliceAssignD":
            return None
        return tuple(self.op.attr[bound].list.i[0] / self.input_rows[0] for bound in ("begin", "end"))


@lru_cache(maxsize=20_000)
def operator(op_type, inputs, outputs, *, ports=None, reuses=None, lies_in=None, results=False, **attrs):
    """An operator from scratch. A tensor is given by its number of rows, or by 0 for a handle.

    `ports` has the names of the inputs and of the outputs. `reuses` and `lies_in` are about output 0.
    `results` numbers the inputs as a subgraph's results.
    """
    op = OpDef(type=op_type, has_out_attr=True)
    for descs, tensors in ((op.input_desc, inputs), (op.output_desc, outputs)):
        for rows in tensors:
            desc = descs.add(dtype=DataType.Value("DT_FLOAT") if rows else RESOURCE, layout="ND")
            desc.shape.dim.extend([rows, 16] if rows else [])
    for side, names in zip(("input", "output"), ports or (), strict=False):
        attrs |= {f"_{side}_name_key": names, f"_{side}_name_value": tuple(range(len(names)))}
    for name, value in attrs.items():
        _set(op.attr[name], value)
    if reuses is not None:
        op.output_desc[0].reuse_input, op.output_desc[0].reuse_input_index = True, reuses
    if lies_in:
        _set(op.output_desc[0].attr["ref_var_src_var_name"], lies_in)
    for slot, desc in enumerate(op.input_desc if results else ()):
        desc.attr["_parent_node_index"].i = slot
    return operator_of(op.SerializeToString(deterministic=True))


def _set(attr, value):
    match value:
        case bool():
            attr.b = value
        case int():
            attr.i = value
        case str():
            attr.s = value.encode()
        case (str(), *_):
            attr.list.s.extend(text.encode() for text in value)
            attr.list.val_type = attr.list.VT_LIST_STRING
        case _:
            attr.list.i.extend(value)
            attr.list.val_type = attr.list.VT_LIST_INT


def _number(holder, name):
    return holder.attr[name].i if name in holder.attr else None


def _rows(desc):
    return max(desc.shape.dim[0], 1) if desc.shape.dim else 1
