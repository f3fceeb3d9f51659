// A scripted model as a provider has it: behind a key, and with a list of models.
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { call } from "./scripted-model.js";

const MODELS = [{ id: "qwen3:8b", max_model_len: 32_768 }, { id: "llama4:scout" }, { id: "nomic-embed-text" }];

/** With no `key`, it takes any. `keys` has each one that it was sent. The doctor's check passes. */
export async function keyedEndpoint(model, key) {
  model.script({ root: [call("add", { a: 1, b: 2 })] }, "", "doctor");
  const keys = [];
  const server = createServer((request, response) => {
    const { method, url, headers } = request;
    const given = headers.authorization?.slice("Bearer ".length);
    keys.push(given);
    if (key && given !== key)
      response.writeHead(401).end(JSON.stringify({ error: { message: `Incorrect API key provided: ${given}` } }));
    else if (method === "GET") response.end(JSON.stringify({ object: "list", data: MODELS }));
    else
      request.pipe(
        forward(new URL(url, model.url), { method, headers }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
        ).on("error", () => response.destroy()),
      );
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${server.address().port}/v1`, keys };
}

export const NO_MODEL = { TENAX_MODEL: undefined, OPENAI_BASE_URL: undefined, OPENAI_API_KEY: undefined };
