// How long people wait for the server, and for the commonest command.
import { median, secondsOf } from "./measure.js";

const STARTS = 5;
const COMMANDS = 15;

export async function startUp(tenax) {
  const timeStart = () =>
    secondsOf(async () => {
      await tenax.start();
      if (!(await tenax.fetch("/healthz")).ok) throw new Error("It is not healthy.");
    });
  const timeRun = (args) =>
    secondsOf(async () => {
      const { code, stderr } = await (args ? tenax.command(args) : tenax.spawn([process.execPath, "-e", ""])).done;
      if (code !== 0) throw new Error(stderr);
    });
  const listing = async () => {
    const ratios = [];
    for (let round = 0; round < COMMANDS; round++) ratios.push((await timeRun(["ls"])) / (await timeRun()));
    return median(ratios);
  };
  const stop = () => tenax.server.child.kill("SIGINT") && tenax.server.done;

  const first = await timeStart();
  for (let made = 0; made < 30; made++) await tenax.run({ root: ["Done."] });
  const withServer = await listing();
  const starts = [];
  while (starts.length < STARTS) starts.push(await stop().then(timeStart));
  await stop();
  return [
    { name: "Start to healthy, in a new home", value: first, unit: "s", atMost: 3 },
    { name: "Start to healthy, in a used home", value: median(starts), unit: "s", atMost: 3 },
    { name: "tenax ls against an empty node", value: withServer, unit: "x", atMost: 3 },
    { name: "The same with no server running", value: await listing(), unit: "x" },
  ];
}
