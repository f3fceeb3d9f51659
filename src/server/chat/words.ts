// The gateway's own words.
import type { Language } from "../../core/chat.js";
import type { PendingItem, TaskStatus } from "../../core/task.js";

const en = {
  status: {
    queued: "Queued",
    running: "Working",
    waiting: "Waiting",
    completed: "Completed",
    blocked: "Blocked",
    failed: "Failed",
    cancelled: "Cancelled",
  } satisfies Record<TaskStatus, string>,
  waitsFor: {
    question: "Waiting for an answer",
    approval: "Waiting for approval",
    plan: "Waiting for approval of the plan",
    budget: "Waiting for more budget",
  } satisfies Record<PendingItem["kind"], string>,
  asks: {
    question: "Question",
    approval: "Approve this?",
    plan: "Approve this plan?",
    budget: "The budget is used up",
  },
  colon: ": ",
  continued: "Continued below",
  stopped: "stopped",
  task: (id: string) => `Task ${id}`,
  openPage: "Open the task",
  howToGoOn: 'Say "resume" to try again, or say what to do instead.',
  howToGoOnElsewhere: (id: string) => `To try again: \`tenax resume ${id}\``,
  howToAddress: (id: string) => `To reply, begin your message with ${id}`,
  howToAnswer: (id: string) => `Answer on the task's page, or with \`tenax answer ${id}\`.`,
  saidElsewhere: "Said outside this chat:",
  cutShort: (id: string) => `The rest is too long for a chat. See the task's page, or \`tenax show ${id}\`.`,
  filesLeft: (names: string) => `These files are on the task's page: ${names}`,
  approved: (by?: string) => (by ? `Approved by ${by}` : "Approved"),
  denied: (by?: string) => (by ? `Denied by ${by}` : "Denied"),
  withdrawn: "No longer needed",
  alreadyAnswered: "This has already been answered.",
  wrongPlace: "This was not asked here.",
  notAllowed: (service: string, user: string, group?: string) =>
    `You may not use Tenax here. Its admin can add your id \`${user}\` to \`users\`${group ? `, or this chat's id \`${group}\` to \`groups\`,` : ""} under \`[${service}]\` in tenax.toml.`,
  notApprover: (service: string, user: string) =>
    `You may not approve. Tenax's admin can add your id \`${user}\` to \`approvers\` under \`[${service}]\` in tenax.toml.`,
  refused: (why: string) => `That was not done. ${why}`,
  tooManyFiles: (most: number) => `A message may have at most ${most} files.`,
  fileNotLoaded: (name: string, why: string) => `The file ${name} could not be taken. ${why}`,
  attached: (names: string) => `Attached, in the workspace: ${names}`,
  noTask: "There is no task here yet. Say what you want done.",
  newTask: "Your next message starts a new task.",
  newThread: "A thread is one task. Write outside it to start another.",
  cancelling: "Cancelling.",
  resuming: "Going on.",
  help: (hasThreads: boolean) =>
    [
      `Say what you want done, with files if you like. ${hasThreads ? "Reply in the task's thread" : "Write again"} to answer its question or to go on.`,
      "",
      "- `status`: how the task stands",
      "- `cancel`: stop it",
      "- `resume`: go on after it was blocked, failed or was cancelled",
      ...(hasThreads ? [] : ["- `new`: leave it, so that your next message starts another"]),
    ].join("\n"),
};

export type Words = typeof en;

const zh: Words = {
  status: {
    queued: "排队中",
    running: "执行中",
    waiting: "等待中",
    completed: "已完成",
    blocked: "受阻",
    failed: "失败",
    cancelled: "已取消",
  },
  waitsFor: { question: "等待回答", approval: "等待批准", plan: "等待批准计划", budget: "等待追加预算" },
  asks: { question: "提问", approval: "是否批准以下操作？", plan: "是否批准以下计划？", budget: "预算已用完" },
  colon: "：",
  continued: "下文继续",
  stopped: "已停止",
  task: (id) => `任务 ${id}`,
  openPage: "查看任务",
  howToGoOn: "发送“恢复”可重试，也可以直接说明接下来怎么做。",
  howToGoOnElsewhere: (id) => `如需重试：\`tenax resume ${id}\``,
  howToAddress: (id) => `如需回复，请以 ${id} 开头`,
  howToAnswer: (id) => `请在任务页面处理，或运行 \`tenax answer ${id}\`。`,
  saidElsewhere: "来自本会话之外的消息：",
  cutShort: (id) => `其余内容过长，请查看任务页面，或运行 \`tenax show ${id}\`。`,
  filesLeft: (names) => `以下文件请到任务页面获取：${names}`,
  approved: (by) => (by ? `${by} 已批准` : "已批准"),
  denied: (by) => (by ? `${by} 已拒绝` : "已拒绝"),
  withdrawn: "已无需处理",
  alreadyAnswered: "此项已处理。",
  wrongPlace: "此项不属于本会话。",
  notAllowed: (service, user, group) =>
    `你无权在此使用 Tenax。管理员可在 tenax.toml 的 \`[${service}]\` 中，把你的 ID \`${user}\` 加入 \`users\`${group ? `，或把本群的 ID \`${group}\` 加入 \`groups\`` : ""}。`,
  notApprover: (service, user) =>
    `你无权批准。管理员可在 tenax.toml 的 \`[${service}]\` 中，把你的 ID \`${user}\` 加入 \`approvers\`。`,
  refused: (why) => `未能执行。${why}`,
  tooManyFiles: (most) => `一条消息最多可带 ${most} 个文件。`,
  fileNotLoaded: (name, why) => `无法接收文件 ${name}。${why}`,
  attached: (names) => `附件已放入工作区：${names}`,
  noTask: "这里还没有任务，请直接说明要做什么。",
  newTask: "你的下一条消息将开始一个新任务。",
  newThread: "一个话题对应一个任务。如需新任务，请在话题之外发送消息。",
  cancelling: "正在取消。",
  resuming: "继续执行。",
  help: (hasThreads) =>
    [
      `直接说明要做什么，可附带文件。${hasThreads ? "在任务的话题中回复" : "再次发送消息"}，即可回答提问或继续任务。`,
      "",
      "- `状态`：查看任务进展",
      "- `取消`：停止任务",
      "- `恢复`：在受阻、失败或取消后继续",
      ...(hasThreads ? [] : ["- `新任务`：下一条消息开始新任务"]),
    ].join("\n"),
};

export const WORDS: Record<Language, Words> = { en, zh };

const COMMANDS = {
  new: ["new", "new task", "新任务", "新建", "新对话"],
  cancel: ["cancel", "stop", "取消", "停止"],
  status: ["status", "状态", "进度"],
  resume: ["resume", "恢复", "重试"],
  help: ["help", "帮助"],
};

export type Command = keyof typeof COMMANDS;

/** Only a whole message is a command, so that "cancel my order" is a request. */
export function commandIn(text: string): Command | undefined {
  const word = text.toLowerCase().replace(/^\/|[.!?。！？]$/g, "");
  return (Object.keys(COMMANDS) as Command[]).find((command) => COMMANDS[command].includes(word));
}
