// A ring election with promises, over a TCP connection for each message.
// Usage: node tcp_ring.mjs ID ALL_IDS...
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

class RingNode {
  /** @type {number | null} */
  leader = null;

  /** @param {number} id @param {number[]} ring */
  constructor(id, ring) {
    this.id = id;
    const place = ring.indexOf(id);
    this.successors = [...ring.slice(place + 1), ...ring.slice(0, place + 1)];
  }

  async run() {
    createServer(async (socket) => {
      const body = await text(socket).catch(() => "");
      if (body) await this.receive(JSON.parse(body));
    }).listen(5000 + this.id);
    for (;;) {
      await this.forward([this.id]);
      await sleep(4000);
    }
  }

  /** @param {number[]} seen */
  async receive(seen) {
    if (!seen.includes(this.id)) return this.forward([...seen, this.id]);
    const highest = Math.max(...seen.slice(seen.indexOf(this.id)));
    if (highest !== this.leader) console.log("the leader is", highest);
    this.leader = highest;
  }

  /** Sends to the next node that is up, which may be this one. @param {number[]} seen */
  async forward(seen) {
    for (const id of this.successors) {
      const socket = connect(5000 + id).setTimeout(1000, () => socket.destroy(new Error("timed out")));
      socket.on("error", (error) => console.error(`${id}: ${error.message}`));
      try {
        await once(socket, "connect");
      } catch {
        continue;
      }
      socket.end(JSON.stringify(seen));
      return;
    }
  }
}

const [me, ...ring] = process.argv.slice(2).map(Number);
await new RingNode(me, ring).run();
