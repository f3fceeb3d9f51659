// `tenax/testing`, for tests that need no key and give the same result every time.
export {
  ask,
  bash,
  call,
  editor,
  httpError,
  inPieces,
  inTurn,
  type ModelRequest,
  plan,
  python,
  type Reply,
  silence,
  terminate,
  together,
  verdict,
} from "./replies.js";
export { type Script, ScriptedModel, type Threads } from "./scripted-model.js";
export { startTestTenax, type TestOptions, type TestTenax } from "./test-tenax.js";
