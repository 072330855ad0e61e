// Each page's controls. What a page shows is decided by its file in `examples/lab`.

const text = (name, label, value, hint) => ({ type: "text", name, label, value, hint });
const choice = (name, label, options, value = options[0]) => ({ type: "choice", name, label, value, options });
const slider = (name, label, value, min, max, step = 1) => ({ type: "slider", name, label, value, min, max, step });
/** A slider with buttons for back and on. Its length comes with each answer. */
const stepper = (name, label) => ({ ...slider(name, label, 0, 0, 1000), type: "stepper" });
const training = { type: "training" };
/** Controls that are shown only while the setting `name` has one of `values`. */
const when = (name, values, ...controls) =>
  controls.map((control) => ({ ...control, applies: (settings) => values.includes(settings[name]) }));

const KERNELS = ["reverse", "differences", "transpose", "neighbours", "total", "map", "zip", "reduce", "matmul", "conv"];
const HEADS = [0, 1].flatMap((block) => [0, 1, 2, 3].map((head) => `block ${block}, head ${head}`));
const OPERATORS = "+ - * /, exp, inv, log, relu and sigmoid";

export const PAGES = {
  functions: {
    title: "Functions",
    about: "Your autodiff should lie on the central difference. Make the step very large or very small, and see which of them gives way.",
    controls: [
      {
        ...text("function", "Function of x", "sigmoid(3 * x)", OPERATORS),
        suggestions: ["sigmoid(x)", "relu(x)", "exp(x)", "log(x)", "inv(x)", "x * sigmoid(x)"],
      },
      slider("x", "Tangent at x", 0.5, -4, 4, 0.05),
      slider("epsilon", "Step, as a power of 10", -6, -16, 0, 0.5),
    ],
  },
  graph: {
    title: "Graph",
    about: "Each node waits for all of its gradient, and then sends a contribution to each of its inputs.",
    controls: [
      text("expression", "Expression in x, y and z", "x * y + sigmoid(x * z)", OPERATORS),
      slider("x", "x", 2, -4, 4, 0.1),
      slider("y", "y", 3, -4, 4, 0.1),
      slider("z", "z", -1, -4, 4, 0.1),
      stepper("step", "Backward step"),
    ],
  },
  strides: {
    title: "Strides",
    about: "A view is a shape, strides and an offset over storage that never moves. Point at a cell to find it there.",
    controls: [
      text("shape", "Shape", "3, 4", "up to 3 axes and 144 elements"),
      text("permute", "Then permute", "", "such as 1, 0"),
      text("slice", "Then slice", "", "such as 1:3, ::2"),
      text("broadcast", "Then broadcast with", "", "such as 2, 3, 4"),
      { ...stepper("cell", "Cell"), value: 6 },
    ],
  },
  tensors: {
    title: "Tensors",
    about: "A gradient has the shape of its tensor. Where an input was broadcast, its contributions are summed.",
    controls: [
      text("expression", "Expression in x, w and b", "sum(relu(x @ w + b))", "+ - * / @, exp, log, relu, sigmoid, transpose, sum(a) and sum(a, axis)"),
      text("x", "Shape of x", "2, 3"),
      text("w", "Shape of w", "3, 4"),
      text("b", "Shape of b", "4"),
      stepper("step", "Backward step"),
    ],
  },
  playground: {
    title: "Playground",
    about: "Separate the discs from the triangles, with a line of your own or a network that learns.",
    controls: [
      choice("set", "Points", ["half-plane", "diagonal", "band", "xor", "circle", "spiral"], "circle"),
      choice("model", "Model", ["line", "scalars", "tensors"], "scalars"),
      ...when(
        "model",
        ["line"],
        slider("across", "Weight of x", 2, -10, 10, 0.1),
        slider("up", "Weight of y", 2, -10, 10, 0.1),
        slider("bias", "Bias", 0, -10, 10, 0.1),
      ),
      ...when(
        "model",
        ["scalars", "tensors"],
        slider("hidden", "Hidden units", 8, 1, 16),
        slider("rate", "Learning rate", 0.1, 0.01, 1, 0.01),
        training,
      ),
    ],
  },
  kernels: {
    title: "Kernels",
    about: "Between two barriers, threads may run in any order. Remove a barrier to see a race.",
    controls: [
      choice("kernel", "Kernel", KERNELS, "total"),
      choice("barriers", "Barriers", ["as written", "first removed", "last removed", "removed"]),
      stepper("step", "Step"),
      slider("thread", "Follow thread", 0, 0, 255),
    ],
  },
  roofline: {
    title: "Roofline",
    about: "The roof is the most that this machine can do. Under its slope, memory is the limit, and under its flat part, arithmetic.",
    controls: [
      { ...slider("doublings", "Rows in a product", 3, 0, 5), shown: (doublings) => 2 ** doublings },
      { type: "restart", label: "Measure again" },
    ],
  },
  networks: {
    title: "Networks",
    about: "LeNet learns to read generated digits. You can look inside it while it trains.",
    controls: [
      training,
      choice("view", "Look at", ["modules", "filters", "activations", "mistakes"], "mistakes"),
      ...when("view", ["modules"], choice("module", "Module", ["lenet", "conv1", "conv2", "fc1", "fc2", "fc3"])),
      ...when("view", ["activations"], slider("image", "Test image", 0, 0, 99)),
    ],
  },
  transformer: {
    title: "Transformer",
    about: "A tiny GPT learns one-line fables. To name the animal again, it must learn to look back.",
    controls: [
      training,
      text("prompt", "Prompt", "The owl hid a fig, and the ", "the start of a line"),
      choice("head", "Head", ["the one on the animal", ...HEADS]),
      slider("temperature", "Temperature", 1, 0.1, 3, 0.1),
    ],
  },
  blocks: {
    title: "Blocks",
    about: "An array is cut into boxes, to be compressed one by one or shared among devices.",
    controls: [
      choice("view", "Look at", ["chunks", "devices"]),
      text("shape", "Shape", "6, 8", "2 axes, and up to 144 elements"),
      text("block", "Chunk or block", "2, 3"),
      ...when("view", ["chunks"], text("slice", "Slice", "1:4, 2:6")),
      ...when(
        "view",
        ["devices"],
        text("devices", "Grid of devices", "2, 2", "up to 6"),
        choice("placement", "Placement", ["cyclic", "packed"]),
        choice("operation", "Operation", ["a + a", "sum(0)", "sum(1)", "transpose", "a × transpose"], "transpose"),
      ),
    ],
  },
  merges: {
    title: "Merges",
    about: "Byte-pair encoding starts from bytes. Each merge makes a token of the most frequent pair of neighbours.",
    controls: [
      text("text", "Learn from", "the cat sat on the mat, and then the other cat ate the rat", "up to 400 characters"),
      text("unseen", "Then encode", "that café on the heath"),
      { ...stepper("merges", "Merges"), value: 4 },
    ],
  },
  flash: {
    title: "Flash",
    about: "FlashAttention holds one tile of scores at a time. A running maximum and two running sums for each query give the exact softmax.",
    controls: [
      stepper("step", "Tile"),
      slider("tile", "Side of a tile", 4, 1, 8),
      slider("query", "Follow query", 3, 0, 7),
      choice("mask", "Mask", ["none", "causal"]),
      { ...slider("scale", "Scale of the scores", 0, 0, 3), shown: (power) => 10 ** power },
    ],
  },
};
