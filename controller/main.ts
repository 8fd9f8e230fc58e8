import { autoscalerService } from './autoscaler/service.ts';
import { backupService } from './backup/schedule.ts';
import { clusterController } from './cluster/controller.ts';
import { runCommand } from './manager/command.ts';
import { certificateService } from './security/service.ts';

void runCommand({ controllers: [clusterController], services: [autoscalerService, certificateService, backupService] });
