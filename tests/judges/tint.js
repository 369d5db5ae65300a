// Asks Tint, the WGSL compiler of Chrome, by way of Dawn.
//
//   node tint.js check FILE...   Prints a line of JSON for each file: {"file", "error"}. `error` is null if Tint accepts it.
//   node tint.js run             Runs compute programs on lavapipe. Answers each `Job`, a line of JSON on standard input,
//                                with a line of its own: {"buffers": [[word, ...], ...]} or {"error"}.

import { appendFileSync, closeSync, openSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { createInterface } from "node:readline";
import { create, globals } from "webgpu";

/**
 * @typedef {object} Job
 * @property {string} wgsl
 * @property {{ words: number[], uniform?: boolean, readOnly?: boolean }[]} buffers Bindings 0, 1, ... of group 0.
 * @property {string} [entry] Needed only where there are several.
 * @property {Record<string, number>} [constants] Values for overrides.
 * @property {number} [workgroups]
 */

Object.assign(globalThis, globals);

// Dawn refuses Debian's lavapipe as too old, so .ci/run installs a current one here.
const lavapipe = `${process.env.XDG_CACHE_HOME ?? `${homedir()}/.cache`}/shaderd-ci-lavapipe`;
process.env.VK_DRIVER_FILES = `${lavapipe}/share/vulkan/icd.d`;

/**
 * A device with every feature that its adapter has.
 * @param {GPU} gpu
 * @returns {Promise<GPUDevice>}
 */
async function openDevice(gpu) {
  const adapter = await gpu.requestAdapter();
  if (!adapter) throw new Error(`Dawn has no adapter; .ci/run installs one in ${lavapipe}`);
  return adapter.requestDevice({ requiredFeatures: /** @type {GPUFeatureName[]} */ ([...adapter.features]) });
}

/**
 * Tint's first error, as `LINE:COLUMN: MESSAGE`.
 * @param {GPUDevice} device
 * @param {string} code
 * @returns {Promise<string | null>}
 */
async function check(device, code) {
  device.pushErrorScope("validation");
  const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
  const refusal = await device.popErrorScope();
  const error = messages.find(({ type }) => type === "error");
  return error ? `${error.lineNum}:${error.linePos}: ${error.message}` : (refusal?.message ?? null);
}

/**
 * @param {GPUDevice} device
 * @param {Job} job
 * @returns {Promise<{ buffers: number[][] } | { error: string }>}
 */
async function run(device, { wgsl, buffers, entry, constants, workgroups = 1 }) {
  const { COPY_DST, COPY_SRC, MAP_READ, STORAGE, UNIFORM } = GPUBufferUsage;
  device.pushErrorScope("internal");
  device.pushErrorScope("validation");
  const bindings = buffers.map(({ words, uniform, readOnly }, binding) => {
    const size = 4 * words.length;
    const buffer = device.createBuffer({ size, usage: STORAGE | UNIFORM | COPY_SRC | COPY_DST });
    device.queue.writeBuffer(buffer, 0, new Uint32Array(words));
    /** @type {GPUBufferBindingType} */
    const type = uniform ? "uniform" : readOnly ? "read-only-storage" : "storage";
    return { binding, type, buffer, copy: device.createBuffer({ size, usage: MAP_READ | COPY_DST }) };
  });
  const layout = device.createBindGroupLayout({
    entries: bindings.map(({ binding, type }) => ({ binding, visibility: GPUShaderStage.COMPUTE, buffer: { type } })),
  });
  const pipeline = device.createComputePipeline({
    layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
    compute: { module: device.createShaderModule({ code: wgsl }), entryPoint: entry, constants },
  });
  const entries = bindings.map(({ binding, buffer }) => ({ binding, resource: { buffer } }));

  const commands = device.createCommandEncoder();
  const pass = commands.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout, entries }));
  pass.dispatchWorkgroups(workgroups);
  pass.end();
  for (const { buffer, copy } of bindings) commands.copyBufferToBuffer(buffer, copy);
  device.queue.submit([commands.finish()]);

  const [invalid, internal] = await Promise.all([device.popErrorScope(), device.popErrorScope()]);
  const error = invalid ?? internal;
  if (error) return { error: error.message };
  await Promise.all(bindings.map(({ copy }) => copy.mapAsync(GPUMapMode.READ)));
  return { buffers: bindings.map(({ copy }) => [...new Uint32Array(copy.getMappedRange())]) };
}

const [verb, ...files] = process.argv.slice(2);
if (verb !== "check" && verb !== "run") throw new Error("usage: node tint.js check FILE... | node tint.js run");

// Dawn prints warnings on standard output, so the answers move to another descriptor.
const answers = openSync("/dev/stdout", "a");
closeSync(1);
openSync("/dev/null", "w");
const answer = (/** @type {object} */ value) => appendFileSync(answers, `${JSON.stringify(value)}\n`);

// Dawn lives only as long as this reference.
const gpu = create(verb === "check" ? ["backend=null"] : ["backend=vulkan", "adapter=llvmpipe"]);
const device = await openDevice(gpu);
for (const file of files) {
  answer({ file, error: await check(device, readFileSync(file, "utf8")) });
}
if (verb === "run") {
  for await (const line of createInterface(process.stdin)) {
    answer(await run(device, JSON.parse(line)));
  }
}
// Dawn's own threads would keep the process alive.
process.exit();
