import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";

export const LOOPBACK = "127.0.0.1";

/** The port, if it can be listened on. 0 stands for any. */
export async function freePort(port: number): Promise<number | undefined> {
  const server = createServer().listen(port, LOOPBACK);
  try {
    await once(server, "listening");
    return (server.address() as AddressInfo).port;
  } catch {
    return undefined;
  } finally {
    await new Promise((resolve) => server.close(resolve));
  }
}

/** A port of the loopback, or the path of a Unix socket. */
export function isListening(at: number | string): Promise<boolean> {
  const socket = typeof at === "number" ? connect(at, LOOPBACK) : connect(at);
  return once(socket, "connect")
    .then(Boolean, () => false)
    .finally(() => socket.destroy());
}
