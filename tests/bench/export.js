// Writes a `limn` model file as an ONNX graph for the peer, in the form that PyTorch's exporter gives: 32-bit weights,
// batch norm folded in. The benchmark checks that it draws Limn's mask.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { root } from "../support/site.js";

const schema = join(root, "node_modules/onnxruntime-web/lib/onnxjs/ort-schema/protobuf/onnx.js");
const { ModelProto, TensorProto, AttributeProto } = createRequire(import.meta.url)(schema).onnx;
const EPSILON = 1e-5;
const HEAD_WIDTH = 32;

function fromHalf(bits) {
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  return (bits >> 15 ? -1 : 1) * (exponent ? 2 ** (exponent - 15) * (1 + fraction) : 2 ** -14 * fraction);
}

function readModel(path) {
  const file = readFileSync(path);
  const start = 8 + file.readUInt32LE(0);
  const header = JSON.parse(file.subarray(8, start));
  function tensor(name) {
    const { dtype, shape, data_offsets: offsets } = header[name];
    const { buffer } = new Uint8Array(file.subarray(start + offsets[0], start + offsets[1]));
    if (dtype === "F32") return { shape, values: new Float32Array(buffer) };
    if (dtype === "F16") return { shape, values: Float32Array.from(new Uint16Array(buffer), fromHalf) };
    const steps = tensor(`${name}.step`).values;
    const length = buffer.byteLength / steps.length;
    return { shape, values: Float32Array.from(new Int8Array(buffer), (level, at) => level * steps[~~(at / length)]) };
  }
  return { card: JSON.parse(header["__metadata__"]["limn.card"]), tensor, has: (name) => name in header };
}

/** Builds a graph from a model's tensors. Each method gives the name of its result. */
class Graph {
  nodes = [];
  constants = [];

  constructor(model) {
    this.model = model;
  }

  constant({ shape, values }) {
    const dataType = TensorProto.DataType[values instanceof BigInt64Array ? "INT64" : "FLOAT"];
    const name = `c${this.constants.length}`;
    this.constants.push({ name, dims: shape, dataType, rawData: new Uint8Array(values.buffer) });
    return name;
  }

  stored(name) {
    return this.constant(this.model.tensor(name));
  }

  integers(...values) {
    return this.constant({ shape: [values.length], values: BigInt64Array.from(values, BigInt) });
  }

  floats(...values) {
    return this.constant({ shape: [values.length], values: Float32Array.from(values) });
  }

  node(opType, input, attributes = {}) {
    const { INTS, STRING, INT, FLOAT } = AttributeProto.AttributeType;
    const attribute = Object.entries(attributes).map(([name, value]) => {
      if (Array.isArray(value)) return { name, type: INTS, ints: value };
      if (typeof value === "string") return { name, type: STRING, s: Buffer.from(value) };
      return Number.isInteger(value) ? { name, type: INT, i: value } : { name, type: FLOAT, f: value };
    });
    const name = `n${this.nodes.length}`;
    this.nodes.push({ opType, input, output: [name], attribute });
    return name;
  }

  add(...terms) {
    return terms.reduce((sum, term) => this.node("Add", [sum, term]));
  }

  conv(map, name, { norm, stride = 1, activation } = {}) {
    const { shape, values } = this.model.tensor(`${name}.weight`);
    const [outputs, inputs, side] = shape;
    const bias = norm ? this.model.tensor(`${norm}.bias`) : this.model.tensor(`${name}.bias`);
    if (norm) {
      const parts = ["weight", "running_mean", "running_var"];
      const [gain, mean, variance] = parts.map((part) => this.model.tensor(`${norm}.${part}`).values);
      const scales = gain.map((each, output) => each / Math.sqrt(variance[output] + EPSILON));
      values.forEach((_, at) => (values[at] *= scales[~~(at / (inputs * side * side))]));
      scales.forEach((scale, output) => (bias.values[output] -= mean[output] * scale));
    }
    const options = { group: inputs === 1 ? outputs : 1, strides: [stride, stride], pads: Array(4).fill(side >> 1) };
    const result = this.node("Conv", [map, this.constant({ shape, values }), this.constant(bias)], options);
    return activation ? this.node(activation, [result], activation === "HardSigmoid" ? { alpha: 1 / 6 } : {}) : result;
  }

  unit(map, name) {
    return this.conv(map, `${name}.0`, { norm: `${name}.1`, activation: "Relu" });
  }

  linear(rows, prefix) {
    return this.node("Gemm", [rows, this.stored(`${prefix}weight`), this.stored(`${prefix}bias`)], { transB: 1 });
  }

  layerNorm(rows, name) {
    return this.node("LayerNormalization", [rows, this.stored(`${name}.weight`), this.stored(`${name}.bias`)]);
  }

  reshape(tensor, ...shape) {
    return this.node("Reshape", [tensor, this.integers(...shape)]);
  }

  transpose(tensor, ...perm) {
    return this.node("Transpose", [tensor], { perm });
  }

  upsample(map, skip) {
    return this.add(this.node("Resize", [map, "", this.floats(1, 1, 2, 2)], { mode: "linear" }), skip);
  }
}

function bottleneck(graph, input, name, stride, activation) {
  let map = graph.conv(input, `${name}.conv_pw`, { norm: `${name}.bn1`, activation });
  map = graph.conv(map, `${name}.conv_dw`, { norm: `${name}.bn2`, activation, stride });
  if (graph.model.has(`${name}.se.conv_reduce.weight`)) {
    const mean = graph.node("GlobalAveragePool", [map]);
    const squeezed = graph.conv(mean, `${name}.se.conv_reduce`, { activation: "Relu" });
    map = graph.node("Mul", [map, graph.conv(squeezed, `${name}.se.conv_expand`, { activation: "HardSigmoid" })]);
  }
  map = graph.conv(map, `${name}.conv_pwl`, { norm: `${name}.bn3` });
  const shape = (conv) => graph.model.tensor(`${name}.${conv}.weight`).shape;
  return stride === 1 && shape("conv_pw")[1] === shape("conv_pwl")[0] ? graph.add(map, input) : map;
}

function encode(graph) {
  const stem = graph.conv("image", "stem.0", { norm: "stem.1", stride: 2, activation: "HardSwish" });
  let map = graph.conv(stem, "stem.2.0.conv_dw", { norm: "stem.2.0.bn1", activation: "Relu" });
  map = graph.add(graph.conv(map, "stem.2.0.conv_pw", { norm: "stem.2.0.bn2" }), stem);
  const stages = ["0.0 0.1", "1.0 1.1 1.2", "2.3.0 2.3.1 2.3.2 2.3.3 2.4.0 2.4.1", "3.0 3.1 3.2"];
  return stages.map((names, stage) => {
    for (const [index, name] of names.split(" ").entries())
      map = bottleneck(graph, map, `stages.${name}`, index ? 1 : 2, stage < 2 ? "Relu" : "HardSwish");
    return graph.unit(map, `lateral.${stage}`);
  });
}

function attend(graph, map, task) {
  const { card, tensor } = graph.model;
  const [width, side] = [card.architecture.widths[2], card.preprocessing.side / 32];
  const embedding = graph.floats(...tensor("task.weight").values.subarray(task * width, (task + 1) * width));
  const positions = graph.constant({ ...tensor("position"), shape: [side * side, width] });
  let rows = graph.add(graph.transpose(graph.reshape(map, width, -1), 1, 0), positions, embedding);
  const projected = graph.linear(graph.layerNorm(rows, "attention.norm1"), "attention.self_attn.in_proj_");
  const parts = graph.transpose(graph.reshape(projected, side * side, 3, -1, HEAD_WIDTH), 1, 2, 0, 3);
  const [queries, keys, values] = [0, 1, 2].map((part) => graph.node("Gather", [parts, graph.integers(part)]));
  const scores = graph.node("MatMul", [queries, graph.transpose(keys, 0, 1, 3, 2)]);
  const shares = graph.node("Softmax", [graph.node("Mul", [scores, graph.floats(HEAD_WIDTH ** -0.5)])]);
  const attended = graph.reshape(graph.transpose(graph.node("MatMul", [shares, values]), 0, 2, 1, 3), -1, width);
  rows = graph.add(rows, graph.linear(attended, "attention.self_attn.out_proj."));
  const hidden = graph.node("Relu", [graph.linear(graph.layerNorm(rows, "attention.norm2"), "attention.linear1.")]);
  rows = graph.add(rows, graph.linear(hidden, "attention.linear2."));
  return graph.reshape(graph.transpose(rows, 1, 0), 1, width, side, side);
}

function blocks(graph, map, name) {
  for (let index = 0; graph.model.has(`${name}.${index}.f.2.weight`); index++) {
    const block = `${name}.${index}.f`;
    const hidden = graph.unit(graph.unit(map, `${block}.0`), `${block}.1`);
    map = graph.add(map, graph.conv(hidden, `${block}.2`, { norm: `${block}.3` }));
  }
  return map;
}

/** The automatic pass for one task, from `image` to the logits and the verdict. */
export function exportLimn(path, task) {
  const graph = new Graph(readModel(path));
  const { tasks, preprocessing } = graph.model.card;
  const [fine, middle, coarse, top] = encode(graph);
  const context = graph.upsample(attend(graph, top, tasks.indexOf(task)), coarse);

  const prompt = graph.node("ConstantOfShape", [graph.integers(1, 3, preprocessing.side / 4, preprocessing.side / 4)]);
  const halved = (map, name) => graph.conv(graph.node("Relu", [map]), name, { stride: 2 });
  const at4 = graph.add(graph.conv(prompt, "prompt4"), fine);
  const at8 = graph.add(halved(at4, "prompt8"), middle);
  const at16 = blocks(graph, graph.add(halved(at8, "prompt16"), context), "decode16");
  const decoded = blocks(graph, graph.upsample(graph.unit(at16, "reduce8"), at8), "decode8");
  const logits = graph.conv(graph.unit(graph.upsample(graph.unit(decoded, "reduce4"), at4), "decode4.0"), "decode4.1");
  const pools = ["GlobalMaxPool", "GlobalAveragePool"].map((pool) => graph.node(pool, [at16]));
  const verdict = graph.linear(graph.reshape(graph.node("Concat", pools, { axis: 1 }), 1, -1), "presence.");

  const value = (name, shape) => ({ name, type: { tensorType: { elemType: TensorProto.DataType.FLOAT, shape } } });
  const dim = [1, 3, preprocessing.side, preprocessing.side].map((dimValue) => ({ dimValue }));
  const [input, output] = [[value("image", { dim })], [value(logits), value(verdict)]];
  return ModelProto.encode({
    irVersion: 8,
    opsetImport: [{ version: 17 }],
    graph: { name: "limn", node: graph.nodes, initializer: graph.constants, input, output },
  }).finish();
}

export const countNodes = (bytes) => ModelProto.decode(bytes).graph.node.length;
