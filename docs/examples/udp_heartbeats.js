// Each node sends heartbeats over UDP, and the highest that was heard lately leads.
// Usage: node udp_heartbeats.js ID ALL_IDS...
"use strict";

const dgram = require("node:dgram");

const [me, ...ids] = process.argv.slice(2).map(Number);
const INTERVAL = 500;
const DEAD_AFTER = 1500;

const lastSeen = new Map(ids.map((id) => [id, Date.now()]));
/** @type {number | null} */
let leader = null;

function choose() {
  const alive = ids.filter((id) => id === me || Date.now() - (lastSeen.get(id) ?? 0) < DEAD_AFTER);
  if (Math.max(...alive) !== leader) {
    leader = Math.max(...alive);
    console.log(new Date().toISOString(), "the leader is", leader);
  }
}

const socket = dgram.createSocket("udp4");
socket.on("message", (data) => {
  lastSeen.set(JSON.parse(data.toString()).id, Date.now());
  choose();
});
socket.bind(4000 + me, () => {
  setInterval(() => {
    for (const id of ids.filter((id) => id < me)) socket.send(JSON.stringify({ id: me }), 4000 + id, "localhost");
    choose();
  }, INTERVAL);
});
