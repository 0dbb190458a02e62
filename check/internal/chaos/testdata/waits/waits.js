// Waits a minute in each of Node's ways, and checks that a minute has passed.
"use strict";

const assert = require("node:assert");
const { createSocket } = require("node:dgram");
const { once } = require("node:events");
const { setTimeout: sleep } = require("node:timers/promises");

/** @param {() => unknown} wait */
async function aMinute(wait) {
  const [date, monotonic] = [Date.now(), performance.now()];
  await wait();
  assert(Math.abs(Date.now() - date - 60000) < 500);
  assert(Math.abs(performance.now() - monotonic - 60000) < 500);
}

async function main() {
  await aMinute(() => sleep(60000));
  const socket = createSocket("udp4").bind(7000);
  setTimeout(() => socket.send("x", 7000, "127.0.0.1"), 60000);
  await aMinute(() => once(socket, "message"));
  socket.close();
  await aMinute(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60000));
  console.log("leader 3");
}

main();
