// An OpenAI-compatible embeddings endpoint that knows a few meanings, each by several words.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const MEANINGS = [/disk|storage|磁盘/i, /certificate|padlock|证书/i, /refund|money back|退款/i];

export async function startEmbeddings() {
  const endpoint = { requests: [], dimensions: 64, shift: 0, refuse: () => undefined };
  /** Each model lays the meanings out in its own way. A text with none of them gets a place by its length. */
  const vectorOf = (model, text) => {
    const meaning = MEANINGS.findIndex((words) => words.test(text));
    const place = meaning >= 0 ? (meaning + model.length) % MEANINGS.length : 3 + (text.length % 29);
    return Array.from({ length: endpoint.dimensions }, (_, index) => Number(index === place + endpoint.shift));
  };
  const server = createServer(async (request, response) => {
    const { model, input } = await json(request);
    endpoint.requests.push({ model, input, authorization: request.headers.authorization });
    const status = endpoint.refuse(input);
    const data = input.map((text, index) => ({ index, embedding: vectorOf(model, text) })).reverse();
    response.writeHead(status ?? 200).end(JSON.stringify(status ? { error: { message: "Not now" } } : { data }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(endpoint, {
    toml: (model, more = "") =>
      `[knowledge.embeddings]\nmodel = "${model}"\nbase_url = "http://127.0.0.1:${server.address().port}/v1"\n${more}`,
    stop: () => server.close().closeAllConnections(),
  });
}
