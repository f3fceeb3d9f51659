import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { until } from "./wait.js";

/** `reply` gives a status and headers. */
export async function receiver(reply = () => [204], finished = onTestFinished) {
  const got = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    got.push({ body, headers: request.headers, path: request.url, at: Date.now(), ...JSON.parse(body || "{}") });
    response.writeHead(...(await reply(got.at(-1)))).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  finished(() => {
    server.closeAllConnections();
    server.close();
  });
  const host = `127.0.0.1:${server.address().port}`;
  const request = { webhook: `http://${host}/hook?x=1`, network: { allow: [host] } };
  return { got, host, request, nth: (number) => until(`webhook ${number}`, () => got[number - 1]) };
}
