// A way to a test's own PostgreSQL on the loopback, which the test can break.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

export async function faultyLink(url) {
  const { port } = new URL(url);
  const sockets = new Set();
  const link = {
    /** While it is true, connections are refused. */
    isDown: false,
    /** Is shown what a client sends. "lose" and "lose answer" break that connection, before or after passing it on. */
    judge: (_text) => undefined,
    cut() {
      link.isDown = true;
      for (const socket of sockets) socket.destroy();
    },
  };
  const server = createServer({ noDelay: true }, (client) => {
    if (link.isDown) return client.destroy();
    const database = connect({ port, host: "127.0.0.1", noDelay: true });
    for (const socket of [client, database]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    }
    database.pipe(client);
    client.on("close", () => database.end());
    client.on("data", (bytes) => {
      const fate = link.judge(bytes.toString());
      if (fate !== "lose") database.write(bytes);
      if (fate) client.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    link.cut();
    server.close();
  });
  return Object.assign(link, { url: Object.assign(new URL(url), { port: server.address().port }).href });
}
