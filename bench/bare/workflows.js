import { proxyActivities } from "@temporalio/workflow";

const { empty, think, act } = proxyActivities({
  startToCloseTimeout: "1m",
  heartbeatTimeout: "3s",
  retry: { maximumAttempts: 1 },
});

export async function emptyTurns(turns) {
  for (let turn = 0; turn < turns; turn++) {
    await empty();
    await empty();
  }
}

export async function agent(prompt) {
  while (await think(prompt)) await act(prompt);
}
