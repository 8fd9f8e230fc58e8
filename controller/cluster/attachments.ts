import { restoreAttachment } from '../backup/restores.ts';
import { snapshotAttachment } from '../backup/snapshots.ts';
import type { Config } from '../manager/config.ts';
import { objectsAttachment } from '../objects/attachment.ts';
import { operationsAttachment } from '../operations/attachment.ts';
import type { Attachment } from './attachment.ts';

export const attachments: Attachment[] = [
  operationsAttachment,
  snapshotAttachment,
  restoreAttachment,
  objectsAttachment,
];

export const enabledAttachments = ({ controllers }: Config) =>
  attachments.filter(({ name }) => controllers?.includes(name) ?? true);
