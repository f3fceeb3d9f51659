import { defineWords } from "../base/words";

export const words = defineWords(
  {
    attach: "Attach files",
    attachments: "Attached files",
    remove: (name: string) => `Remove ${name}`,
    drop: "Drop files to attach them",
    tooMany: (limit: number) => `At most ${limit} files can be attached. None was added: put them in an archive.`,
    tooLarge: (limit: string) =>
      `The files come to more than ${limit}. None was added: choose fewer, or compress them.`,
    unreadable: (name: string) => `${name} cannot be read. It may have changed: remove it, and attach it again.`,
    tooLong: (limit: string) => `The text has more than ${limit} characters. Attach it as a file.`,
    notSent: "Not sent.",
    sendAgain: "Tenax is back. Send this again: it will not arrive twice.",
  },
  {
    attach: "添加文件",
    attachments: "已添加的文件",
    remove: (name: string) => `移除 ${name}`,
    drop: "松开即可添加文件",
    tooMany: (limit: number) => `最多只能添加 ${limit} 个文件，本次均未添加。请先将它们打包。`,
    tooLarge: (limit: string) => `文件总大小超过 ${limit}，本次均未添加。请少选一些，或先压缩。`,
    unreadable: (name: string) => `无法读取 ${name}，它可能已被修改。请移除后重新添加。`,
    tooLong: (limit: string) => `文字超过了 ${limit} 个字符。请改为以文件形式添加。`,
    notSent: "未发送。",
    sendAgain: "已重新连接。请再发送一次，不会重复送达。",
  },
);
