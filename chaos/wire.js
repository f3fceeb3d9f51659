// All that a machine says to one service goes through a wire, so cutting a network takes no privileges.
import { once } from "node:events";
import { connect, createServer } from "node:net";

export class Wire {
  #servers = [];
  #sockets = new Set();
  #state = "whole";

  /** Gives a port of the loopback that leads to `port`. */
  async to(port) {
    const server = createServer({ noDelay: true }, (near) => {
      if (this.#state === "severed") return near.destroy();
      const far = connect({ port, host: "127.0.0.1", noDelay: true });
      this.#carry(near, far);
      this.#carry(far, near);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    this.#servers.push(server);
    return server.address().port;
  }

  /** Nothing gets through, and neither end is told. */
  stall() {
    this.#state = "stalled";
    for (const socket of this.#sockets) socket.pause();
  }

  /** Connections are reset, and what was on its way is lost. */
  sever() {
    this.#state = "severed";
    for (const socket of this.#sockets) socket.destroy();
  }

  mend() {
    this.#state = "whole";
    for (const socket of this.#sockets) socket.resume();
  }

  close() {
    this.sever();
    for (const server of this.#servers) server.close();
  }

  #carry(from, to) {
    this.#sockets.add(from);
    from.on("data", (bytes) => to.write(bytes));
    from.on("error", () => to.destroy());
    from.on("close", () => {
      this.#sockets.delete(from);
      to.end();
    });
    if (this.#state === "stalled") from.pause();
  }
}
