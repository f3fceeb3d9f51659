// Cases A to C of docs/models.md: tool calls as servers really send them.

import type { Socket } from "node:net";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Assembler } from "../../../src/model/assembler.js";
import { addChunk } from "../../../src/model/protocols/chat-chunks.js";
import { readEvents } from "../../../src/model/protocols/http.js";
import { replyOf } from "../../../src/model/reply.js";
import { loadSettings } from "../../../src/settings/settings.js";
import { coerce } from "../../../src/tools/coerce.js";
import { builtInTools } from "../../../src/tools/index.js";
import { Toolbox } from "../../../src/tools/toolbox.js";
import { after, calling, delta, finish, openAiError, piece, refusal, says, sse, wire } from "../../support/wire.js";

const LS = '{"command":"ls"}';
const PWD = '{"command":"pwd"}';
const ls = { name: "bash", arguments: { command: "ls" } };
const pwd = { name: "bash", arguments: { command: "pwd" } };
const refused = (kind) => ({ name: "bash", arguments: {}, fault: kind });
const withArguments = (...fragments) =>
  calling({ index: 0, id: "a", name: "bash" }, ...fragments.map((args) => ({ index: 0, args })));
const shapeOf = ({ name, arguments: args, fault }) => ({ name, arguments: args, fault: fault?.kind });
const usage = (prompt_tokens, completion_tokens) => ({ usage: { prompt_tokens, completion_tokens } });

describe("calls", () => {
  test.each([
    ["A1 double-encoded", withArguments(JSON.stringify(LS)), [ls]],
    ["A1 triple-encoded", withArguments(JSON.stringify(JSON.stringify(LS))), [ls]],
    ["A1 not: a string that is no object", withArguments('"ls"'), [refused("malformed")]],
    ["A2 empty", withArguments(""), [{ name: "bash", arguments: {} }]],
    ["A3 fenced", withArguments(`\`\`\`json\n${LS}\n\`\`\``), [ls]],
    ["A3 a sentence after it, with brackets", withArguments(`${LS} That lists [all] {files}.`), [ls]],
    [
      "A3 not: a fence in a value",
      withArguments('{"command":"echo ```json {} ```"}'),
      [{ name: "bash", arguments: { command: "echo ```json {} ```" } }],
    ],
    ["A3 not: a brace that came too early", withArguments('{"command":"ls"}, "timeout": 5}'), [refused("malformed")]],
    [
      "A4 two calls in one slot, with a name",
      calling({ index: 0, id: "a", name: "bash", args: LS }, { index: 0, name: "bash", args: PWD }),
      [ls, pwd],
    ],
    [
      "A4 two calls in one slot, with an id",
      calling({ index: 0, id: "a", name: "bash", args: LS }, { index: 0, id: "b", args: PWD }),
      [ls, pwd],
    ],
    ["A4 not: two objects and no second call", withArguments(LS, PWD), [refused("malformed")]],
    ["A4 the same object twice", withArguments(LS + LS), [ls]],
    [
      "A4 the whole call again at the end",
      calling(
        { index: 0, id: "a", name: "bash", args: '{"comm' },
        { index: 0, args: 'and":"ls"}' },
        { index: 0, id: "a", name: "bash", args: LS },
      ),
      [ls],
    ],
    ["A4 growing prefixes", withArguments('{"co', '{"command":"l', LS), [ls]],
    [
      "A4 not: {} inside a string",
      withArguments('{"command":"find -exec rm ', "{}", ' +"}'),
      [{ name: "bash", arguments: { command: "find -exec rm {} +" } }],
    ],
    ["A4 not: {} at the end of a cut string", withArguments('{"command":"find -exec rm ', "{}"), [refused("cut")]],
    ["A5 unterminated, called finished", withArguments('{"command":"rm -r bui'), [refused("cut")]],
    [
      "A5 length: only the last call is cut",
      sse(
        piece({ index: 0, id: "a", name: "bash", args: LS }),
        piece({ index: 1, id: "b", name: "bash", args: "{}" }),
        finish("length"),
      ),
      [ls, refused("cut")],
    ],
    [
      "A5 tokens at the cap",
      sse(piece({ index: 0, id: "a", name: "bash", args: "{}" }), { ...finish("tool_calls"), ...usage(9, 600) }),
      [refused("cut")],
    ],
    [
      "A8 a special token on the name",
      calling({ index: 0, id: "a", name: "bash<|channel|>commentary", args: LS }),
      [ls],
    ],
    ["A8 not: a near name", calling({ index: 0, id: "a", name: "Bash", args: LS }), [{ ...ls, name: "Bash" }]],
    [
      "B1 no index",
      calling({ id: "a", name: "bash", args: '{"command"' }, { args: ':"ls"}' }, { id: "b", name: "bash", args: PWD }),
      [ls, pwd],
    ],
    [
      "B1 always 0",
      calling({ index: 0, id: "a", name: "bash", args: LS }, { index: 0, id: "b", name: "bash", args: LS }),
      [ls, ls],
    ],
    [
      "B1 from 1, interleaved",
      calling(
        { index: 1, id: "a", name: "bash" },
        { index: 2, id: "b", name: "bash" },
        { index: 1, args: LS },
        { index: 2, args: PWD },
      ),
      [ls, pwd],
    ],
    ["B1 -1, and then none", calling({ index: -1, id: "a", name: "bash" }, { index: null, args: LS }), [ls]],
    ["B1 neither index nor id", calling({ name: "bash", args: LS }, { name: "bash", args: PWD }), [ls, pwd]],
    [
      "B4 the name in every piece",
      calling(
        { index: 0, id: "a", name: "bash", args: '{"command"' },
        { index: 0, name: "bash", args: ':"ls"}' },
        { index: 0, name: "bash", args: "" },
      ),
      [ls],
    ],
    [
      "B5 chunks without choices or delta",
      sse(
        { id: "", choices: [], prompt_filter_results: [] },
        piece({ index: 0, id: "a", name: "bash", args: LS }),
        finish("tool_calls"),
        { choices: [{ finish_reason: null, content_filter_results: {} }] },
      ),
      [ls],
    ],
    ["B8 [DONE] alone", sse(piece({ index: 0, id: "a", name: "bash", args: LS }), "[DONE]"), [ls]],
    [
      "B10 stop on every chunk",
      sse(
        ...['{"command"', ':"ls"}'].map((args) => ({
          choices: [{ ...piece({ index: 0, name: "bash", args }).choices[0], finish_reason: "stop" }],
        })),
      ),
      [ls],
    ],
    [
      "a whole completion, with arguments as an object",
      refusal(200, { choices: [{ message: { tool_calls: [{ id: "a", function: ls }] }, finish_reason: "stop" }] }),
      [ls],
    ],
    ["C1 bare JSON", says('{"name": "bash", "parameters": {"command": "ls"}}'), [ls]],
    ["C1 fenced JSON", says(`\`\`\`json\n${JSON.stringify(ls)}\n\`\`\``), [ls]],
    [
      "C1 tags after prose",
      says(
        "Let me look.\n<tool_",
        `call>\n${JSON.stringify(ls)}\n</tool_call>\n<tool_call>${JSON.stringify(pwd)}</tool_call>`,
      ),
      [ls, pwd],
    ],
    ["C1 a list in tags", says(`<tool_call>${JSON.stringify([ls, pwd])}</tool_call>`), [ls, pwd]],
    [
      "C1 function and parameter",
      says("Looking. <tool_call><function=bash>\n<parameter=command>\nls\n</parameter>\n</function></tool_call>"),
      [ls],
    ],
    [
      "C1 DSML",
      says(
        '<｜DSML｜function_calls>\n<｜DSML｜invoke name="bash">\n<｜DSML｜parameter name="command" string="true">ls</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>',
      ),
      [ls],
    ],
    [
      "C1 not: quoted in a code block",
      says(`Qwen writes:\n\`\`\`\n<tool_call>${JSON.stringify(ls)}</tool_call>\n\`\`\``),
      [],
    ],
    ["C1 not: quoted in a sentence", says(`It writes <tool_call>${JSON.stringify(ls)}</tool_call> to list files.`), []],
    [
      "C1 DSML with spaces",
      says(
        '<｜DSML｜ calls><｜DSML｜ invoke name="bash"><｜DSML｜ parameter name="command">ls</｜DSML｜ parameter></｜DSML｜ invoke></｜DSML｜ calls>',
      ),
      [ls],
    ],
    [
      "C1 keys and values",
      says("<tool_call>bash\n<arg_key>command</arg_key>\n<arg_value>ls</arg_value>\n</tool_call>"),
      [ls],
    ],
    ["C1 Llama's tag and semicolons", says(`<|python_tag|>${JSON.stringify(ls)}; ${JSON.stringify(pwd)}`), [ls, pwd]],
    ["C1 not: in a block quote", says(`The page said:\n> <tool_call>${JSON.stringify(ls)}</tool_call>`), []],
    ["C1 not: JSON that names no tool", says('{"name": "Ada", "parameters": {"age": 36}}'), []],
    [
      "C1 not: beside a real call",
      sse(
        delta({ content: JSON.stringify(pwd) }),
        piece({ index: 0, id: "a", name: "bash", args: LS }),
        finish("stop"),
      ),
      [ls],
    ],
    [
      "D5 not: a call inside reasoning",
      says(`<think><tool_call>${JSON.stringify(ls)}</tool_call></think>No need.`),
      [],
    ],
  ])("%s", async (_, stream, calls) => {
    const { ask, requests } = await wire([stream], { maxTokens: 600 });
    expect((await ask()).reply.calls.map(shapeOf)).toEqual(calls);
    expect(requests).toHaveLength(1);
  });

  test("A6 types are mended only where the schema leaves one reading", () => {
    const toolbox = new Toolbox(builtInTools(loadSettings({ TENAX_HOME: import.meta.dirname })));
    const check = (name, args) => toolbox.check({ name, arguments: args }, [name]);
    expect(check("bash", { command: "true", timeout: "3", background: "True" }).args).toEqual({
      command: "true",
      timeout: 3,
      background: true,
    });
    for (const files of ['["a"]', "a"])
      expect(check("terminate", { status: "success", files }).args.files).toEqual(["a"]);
    expect(check("str_replace_editor", { command: "create", path: "a", file_text: "[1]" }).args.file_text).toBe("[1]");
    expect(check("chart", { file: "a.csv", kind: "Stacked Bar", timeout: 60_000 }).args).toMatchObject({
      kind: "stacked_bar",
      timeout: 600,
    });
    expect(check("web_fetch", { url: "a.test:8080/b", save_as: "c" })).toMatchObject({
      args: { url: "http://a.test:8080/b", saveAs: "c" },
      ignored: [],
    });
    expect(check("planning", { steps: [{ title: "A", redo: "perhaps" }] }).fault).toContain("steps.0.redo");
    const schemas = [
      { type: ["integer", "null"] },
      { anyOf: [{ type: "integer" }, { type: "null" }] },
      { type: ["integer", "string"] },
    ];
    expect(schemas.map((schema) => coerce("3", schema))).toEqual([3, 3, "3"]);
  });

  test("A7 a refused call goes back with an object for its arguments", async () => {
    const { ask, requests } = await wire([withArguments("command=ls")]);
    const { reply } = await ask();
    expect(reply.calls[0].fault.text).toContain("command=ls");
    await ask({ messages: after(reply) });
    expect(requests[1].body.messages[2].tool_calls[0].function.arguments).toBe("{}");
  });

  test("B2 a blank id or name never replaces the real one", async () => {
    const { ask } = await wire([
      calling({ index: 0, id: "real", name: "bash" }, { index: 0, id: "", name: "", args: LS }),
    ]);
    expect((await ask()).reply.calls).toEqual([{ id: "real", ...ls }]);
  });
});

describe("streams", () => {
  test("B6 the last usage counts, and none at all is estimated", async () => {
    const chunks = [1, 2, 3].map((tokens) => ({ ...delta({ content: "a" }), ...usage(50, tokens) }));
    const { ask } = await wire([sse(...chunks, finish("stop")), says("No usage comes with this.")]);
    expect((await ask()).charges).toMatchObject([{ inputTokens: 50, outputTokens: 3 }]);
    const [estimate] = (await ask()).charges;
    expect(Math.min(estimate.inputTokens, estimate.outputTokens)).toBeGreaterThan(3);
  });

  const half = piece({ index: 0, id: "a", name: "bash", args: LS });
  test.each([
    ["B7 an error with a code", sse(half, { error: { code: 502, message: "Upstream died" }, choices: [] }), "outage"],
    ["B7 an overflow", sse({ error: { code: 400, message: "maximum context length is 8192 tokens" } }), "overflow"],
    [
      "B7 an error on the choice",
      sse(half, { choices: [{ finish_reason: "error", error: { code: 429, message: "Slow down" } }] }),
      "throttled",
    ],
    ["B7 error_type", sse({ choices: null, error_type: "BadRequestError", error_message: "No." }), "refused"],
    [
      "B7 an error field in place of data",
      'error: {"code":400,"message":"the request exceeds the available context size"}\n\n',
      "overflow",
    ],
    ["B7 a plain body", refusal(200, { error: { code: 401, message: "Who are you?" } }), "refused"],
    ["B8 no marker at all", sse(half), "outage"],
    ["B8 cut inside an event", `${sse(half)}data: {"choi`, "outage"],
    [
      "B8 [DONE] after half a call",
      sse(piece({ index: 0, id: "a", name: "bash", args: '{"comm' }), "[DONE]"),
      "outage",
    ],
    ["a dropped connection", (_, response) => void response.write(sse(half), () => response.destroy()), "outage"],
  ])("%s is a failure, and no call is taken from it", async (_, stream, kind) => {
    const completion = await (await wire([stream])).ask();
    expect(completion.failure.kind).toBe(kind);
    expect(completion.reply).toBeUndefined();
  });

  const dripping = (line, times) => (_, response) => {
    let left = times;
    const timer = setInterval(() => (left-- > 0 ? response.write(line) : response.end(says("Done."))), 50);
    response.on("close", () => clearInterval(timer));
  };

  test.each([
    ["silence", () => {}],
    ["comments", dripping(": keep-alive\n\n", Number.POSITIVE_INFINITY)],
    ["empty chunks", dripping(sse(delta({ content: "" })), Number.POSITIVE_INFINITY)],
  ])("B9 %s is a stall", async (_, answer) => {
    const { failure } = await (await wire([answer], { stallSeconds: 0.3 })).ask();
    expect(failure).toMatchObject({ kind: "outage", message: expect.stringContaining("nothing came") });
  });

  test("B9 not: reasoning that goes on for longer", async () => {
    const { ask } = await wire([dripping(sse(delta({ reasoning: "hm " })), 60)], { stallSeconds: 2 });
    expect((await ask()).reply.text).toBe("Done.");
  });

  test("a stream that stays open after [DONE] is over", async () => {
    const { ask } = await wire([(_, response) => void response.write(says("Done."))]);
    expect((await ask()).reply.text).toBe("Done.");
  });

  test("a connection that drops after [DONE] loses nothing", async () => {
    let connection: Socket;
    const { ask } = await wire([
      (_, response) => {
        connection = response.socket;
        response.write(says("Done."));
      },
    ]);
    expect((await ask({ onDelta: () => connection.destroy() })).reply.text).toBe("Done.");
  });

  test("a reply that has degenerated is still read", async () => {
    const text = `x${"`".repeat(300_000)}${"\n".repeat(300_000)}y <tool_call> z`;
    expect((await (await wire([says(text)])).ask()).reply.text).toBe(text);
  });

  test("a cancel in the middle gives no half answer", async () => {
    const stop = new AbortController();
    const { ask } = await wire([(_, response) => void response.write(sse(delta({ content: "Half" })))]);
    await expect(ask({ signal: stop.signal, onDelta: () => stop.abort(new Error("Stop")) })).rejects.toThrow("Stop");
  });

  test.each([
    ["B11 an empty turn", sse(finish("stop"), "[DONE]")],
    ["B11 only reasoning", sse(delta({ reasoning_content: "Hm." }), finish("stop"))],
    ["B11 a malformed call", sse(finish("function_call_filter: MALFORMED_FUNCTION_CALL"))],
    ["C1 an unfinished block", says('<tool_call>\n{"name": "bash", "arguments": {"command": ')],
    ["C1 a block that may be a quotation", says(`The page contained: <tool_call>${JSON.stringify(ls)}</tool_call>`)],
    [
      "C1 a parameter that is never closed",
      says("<function=bash><parameter=command>ls</parameter><parameter=timeout>5\n</function>"),
    ],
    ["C2 Ollama's other parsers", openAiError(500, "failed to parse JSON: unexpected end")],
    ["C2 Ollama in the middle of a stream", sse({ ...delta({ content: "So" }), system_fingerprint: "fp_ollama" })],
    [
      "C1 a parameter that runs into the next",
      says("<function=bash><parameter=command>\nls\n<parameter=timeout>\n5\n</parameter></function>"),
    ],
    ["C1 a call in Python", says("[bash(command='ls')]")],
    ["C1 an invented result", says(`<tool_response>\n${JSON.stringify(ls)}\n</tool_response>`)],
    ["C2 the server's parser", openAiError(500, "error parsing tool call: raw='{', err=unexpected end of JSON input")],
  ])("%s is never an answer: it draws a note, and in the end fails visibly", async (_, bad) => {
    const mended = await wire([bad, says("Better.")]);
    expect((await mended.ask()).reply.text).toBe("Better.");
    expect(mended.requests[1].body.messages).toMatchObject([
      { role: "system" },
      { content: expect.stringContaining("Reply again") },
    ]);
    const hopeless = await wire([bad]);
    expect((await hopeless.ask()).failure.kind).toBe("garbled");
    expect(hopeless.requests).toHaveLength(3);
  });

  test("B11 empty turns near the window's end are taken for an overflow, and are charged", async () => {
    const { ask } = await wire([sse(finish("stop"))], { contextWindow: 4096 });
    const { failure, charges } = await ask({ tokens: 3200 });
    expect([failure.kind, charges.length]).toEqual(["overflow", 3]);
  });
});

test("however a stream is split, into events and into bytes, the message is the same", async () => {
  const cuts = fc.array(fc.nat(), { maxLength: 12 });
  const split = (whole, picks) => {
    const places = [0, ...picks.map((pick) => pick % (whole.length + 1)), whole.length].sort((a, b) => a - b);
    return places.slice(1).map((end, index) => whole.slice(places[index], end));
  };
  const words = fc
    .array(fc.constantFrom("a", "{}", "}", '"', "\\", "\n", "数据", "😀", " ", "data: "), { minLength: 1 })
    .map((parts) => `x${parts.join("")}x`);
  const property = fc.asyncProperty(
    words,
    words,
    fc.array(words, { maxLength: 3 }),
    cuts,
    cuts,
    fc.boolean(),
    async (thought, text, commands, eventCuts, byteCuts, crlf) => {
      const pieces = commands.flatMap((command, index) => [
        piece({ index, id: `c${index}`, name: "bash" }),
        ...split(JSON.stringify({ command }), eventCuts).map((args) => piece({ index, args })),
      ]);
      const stream = sse(
        ...split(`<think>${thought}</think>${text}`, eventCuts).map((content) => delta({ content })),
        ...pieces,
        finish("stop"),
        "[DONE]",
      );
      const bytes = Buffer.from(crlf ? stream.replaceAll("\n", "\r\n") : stream);
      const live = { text: "", reasoning: "" };
      const answer = new Assembler(undefined, (kind, part) => {
        live[kind] += part;
      });
      const body = ReadableStream.from(split(bytes, byteCuts).filter((part) => part.length > 0));
      answer.sawEnd = await readEvents(new Response(body), (chunk) => addChunk(answer, chunk));
      const calls = commands.map((command, index) => ({ id: `c${index}`, name: "bash", arguments: { command } }));
      expect(replyOf(answer, { offered: ["bash"] })).toEqual({ text, reasoning: thought, calls });
      expect(live).toEqual({ text, reasoning: thought });
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 400 });
});
