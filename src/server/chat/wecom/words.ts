export const WORDS = {
  en: {
    analysis: "Analysis",
    execution: "Execution",
    conclusion: "Conclusion",
    continued: "Continued in new messages.",
    leftOut: "The rest is on the task's page.",
    approval: "Approve this action?",
    plan: "Approve this plan?",
    budget: "Raise the budget?",
    above: "Read the whole request above.",
    approve: "Approve",
    deny: "Deny",
    closed: "Answered",
  },
  zh: {
    analysis: "分析",
    execution: "执行",
    conclusion: "结论",
    continued: "后续进展将以新消息发送。",
    leftOut: "其余内容见任务页面。",
    approval: "是否批准此操作？",
    plan: "是否批准此计划？",
    budget: "是否追加预算？",
    above: "请先阅读上方的完整请求。",
    approve: "批准",
    deny: "拒绝",
    closed: "已处理",
  },
};

/** In both languages, because these are said where no task tells which. */
export const NOT_TAKEN = "Tenax could not take that. Please try again. 未能处理，请重试。";
export const NOT_READABLE = "Tenax reads text, voice, images and files. 仅支持文字、语音、图片和文件。";
