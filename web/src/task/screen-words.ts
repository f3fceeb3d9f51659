import { defineWords } from "../base/words";

export const screenWords = defineWords(
  {
    chat: "Chat",
    computer: "Computer",
    plan: "Plan",
    files: "Files",
    fold: "Fold this panel away",
    openOrigin: "Open the task that this was forked from",
    gone: "This task is not here",
    goneAdvice: "It was deleted, it is another user's, or the link belongs to another server.",
    allTasks: "See all tasks",
  },
  {
    chat: "对话",
    computer: "电脑",
    plan: "计划",
    files: "文件",
    fold: "收起面板",
    openOrigin: "打开分叉前的原任务",
    gone: "找不到这个任务",
    goneAdvice: "它已被删除、属于其他用户，或这个链接属于另一台服务器。",
    allTasks: "查看全部任务",
  },
);
