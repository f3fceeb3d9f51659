import { defineWords } from "../base/words";

export const diffWords = defineWords(
  {
    isNew: "New",
    isDeleted: "Deleted",
    noChange: "No line changes.",
    showMore: (lines: string) => `Show more (${lines} lines are not shown yet)`,
  },
  {
    isNew: "新建",
    isDeleted: "已删除",
    noChange: "没有任何行发生变化。",
    showMore: (lines) => `显示更多（还有 ${lines} 行未显示）`,
  },
);
