/** SQL that makes today's journal one from before tokens and chats. */
export const BACK_TO_FORMAT_7 = `
  drop table chat_links; drop table chat_seats; drop table chat_receipts; drop table leases;
  drop table schedules;
  drop table objects; drop table file_writes;
  drop table host_leases; drop table placements;
  drop table tokens; drop table approvals; drop index requests_by_owner; alter table requests drop column owner;
  alter table memories drop column owner; alter table sign_ins drop column token_id;
  update meta set value = '7' where name = 'version';`;
