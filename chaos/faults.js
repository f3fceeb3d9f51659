// Each fault picks its victim, and settles once the victim is back.
import { setTimeout as sleep } from "node:timers/promises";
import { httpError, inPieces, silence } from "../test/support/scripted-model.js";
import { LEASE_MS } from "./world.js";

/** After which Temporal gives an activity to another attempt. */
const HEARTBEAT_TIMEOUT_MS = 3000;

const aWorker = (world, dice) => dice.pick(world.workers);
const aServer = (world, dice) => dice.pick(world.servers);
const anyMachine = (world, dice) => dice.pick([...world.workers, ...world.workers, ...world.servers]);
const theDatabase = (world) => world.cluster.postgres;
const theTemporal = (world) => world.cluster.temporal;
/** Past the time-out, and about half the time past the lease too. */
const tooLong = (dice) => dice.between(HEARTBEAT_TIMEOUT_MS + 500, 2 * LEASE_MS);

async function killProcess(machine, dice) {
  await machine.stop("SIGKILL");
  await sleep(dice.between(0, 1000));
  await machine.start();
}

async function killService(service, dice) {
  await service.kill();
  await sleep(dice.between(0, 2000));
  await service.start();
}

async function loseHost(machine) {
  await machine.destroy();
  await machine.install();
}

async function drain(machine, _, world) {
  const code = await machine.stop("SIGTERM");
  if (code !== 0) world.find("crashed", `${machine.name} exited with ${code} after SIGTERM`);
  await machine.start();
}

const freeze = (machine, dice) =>
  machine.beAbsent(
    tooLong(dice),
    () => machine.signal("SIGSTOP"),
    () => machine.signal("SIGCONT"),
  );

function cut(machine, wires, dice) {
  const how = dice.pick(["stall", "sever"]);
  return machine.beAbsent(
    tooLong(dice),
    () => wires.map((wire) => wire[how]()),
    () => wires.map((wire) => wire.mend()),
  );
}

const cutAll = (machine, dice) => cut(machine, Object.values(machine.wires), dice);
/** With Temporal alone out of reach, work is stored and cannot be reported, so it is tried again. */
const cutOne = (machine, dice) => cut(machine, [machine.wires[dice.pick(["database", "temporal"])]], dice);

const breaksOff = () =>
  inPieces(
    "Half a",
    sleep(50).then(() => Promise.reject(new Error("It broke off."))),
  );

async function failModel(world, dice) {
  world.modelFault = dice.pick([
    () => httpError(500, { error: { message: "It broke." } }),
    () => httpError(429, { error: { message: "Slow down." } }, { "retry-after": "1" }),
    breaksOff,
    silence,
  ]);
  await sleep(dice.between(500, 2500));
  world.modelFault = undefined;
}

export const FAULTS = [
  { name: "a worker is killed", victim: aWorker, strike: killProcess },
  { name: "a host is lost with its disk", victim: aWorker, strike: loseHost },
  { name: "a worker is frozen and thawed", victim: aWorker, strike: freeze },
  { name: "a machine is cut off", victim: anyMachine, strike: cutAll },
  { name: "a worker loses one connection", victim: aWorker, strike: cutOne },
  { name: "a machine gets SIGTERM", victim: anyMachine, strike: drain },
  { name: "an API server is killed", victim: aServer, strike: killProcess },
  { name: "Temporal is killed", victim: theTemporal, strike: killService },
  { name: "PostgreSQL is killed", victim: theDatabase, strike: killService },
  { name: "the model fails", victim: (world) => world, strike: failModel },
];
