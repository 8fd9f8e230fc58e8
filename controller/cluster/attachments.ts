import type { Config } from '../manager/config.ts';
import type { Attachment } from './attachment.ts';

export const attachments: Attachment[] = [];

export const enabledAttachments = ({ controllers }: Config) =>
  attachments.filter(({ name }) => controllers?.includes(name) ?? true);
