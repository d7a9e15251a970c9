"""The attributes that the engine reads of each kind of ad, and those that are never kept."""

import re
from collections.abc import Iterable

from negotop.classad.classads import Ad


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SLOT = _names(
    """
    name machine mytype mycurrenttime slotid slottype state activity requirements start rank
    currentrank slotweight partitionableslot dynamicslot pslotrollupinformation numdynamicslots
    machineresources offline remoteuser remoteowner accountinggroup preemptinguser
    preemptingaccountinggroup concurrencylimits preemptingconcurrencylimits retirementtimeremaining
    maxjobretirementtime jobstart totaljobruntime totalclaimruntime dedicatedscheduler childname
    childstate childcurrentrank childretirementtimeremaining negotiatorrequirements preemptingrank
    daemonshutdown daemonshutdownfast remotescheddname workingcm wantmatching wantadrevaluate
    ghostmultiplier draining drainreason globaljobid lastheardfrom slotbrokenreason backfillslot
    expectedmachinegracefuldrainingcompletion withinresourcelimits lastdrainstarttime
    arch opsys condorversion filesystemdomain hasfiletransfer totalcpus totalmemory totalgpus
    enteredcurrentstate jobstarts parallelschedulinggroup
    numdynamicslotstime machinemaxvacatetime daemonstarttime memoryusage residentsetsize
    """
)
JOB = _names(
    """
    clusterid procid globaljobid servertime qdate jobstatus jobuniverse owner user accountinggroup
    scheduler maxhosts requirements rank concurrencylimits flockto jobprio prejobprio1 prejobprio2
    postjobprio1 postjobprio2 jobcooldownexpiration managed wantparallelscheduling projectname
    jobstartdate joblaststartdate jobcurrentstartdate remotewallclocktime lastremotewallclocktime
    numshadowstarts lastholdreasoncode remotepool acctgroup maxjobretirementtime
    numvacatespreexecution
    machineattrcpus0 machineattrslotweight0 jobmaterializedate numjobcompletions
    transferringinput autoclusterattrs holdreasoncode enteredcurrentstatus remotehost deferraltime
    jobmaterializenextprocid jobmaterializelimit jobmaterializemaxidle jobmaterializepaused
    totalsubmitprocs dag_nodesready dag_nodesqueued dag_jobsidle dagman_maxjobs dagman_maxidle
    dag_adupdatetime wantparallelschedulinggroups numjobstarts numholds lastremotehost
    vacatereasoncode exitcode exitbysignal exitsignal routedby dagmanjobid dag_nodestotal
    dag_nodesdone dag_nodesfailed dag_nodesfutile dag_nodesunready dag_nodesprerun dag_nodespostrun
    lastjobstatus completiondate committedtime lastvacatetime jobcurrentstartexecutingdate
    lastremotepool memoryusage residentsetsize jobmaxvacatetime successcheckpointexitcode
    gpusaverageusage gpususage jobdisconnecteddate
    """
)
# They may hold paths, so they are fetched for a live `why` alone.
REASONS = frozenset({"holdreason", "lastholdreason", "vacatereason"})
UNIQUE_TO_A_JOB = frozenset({"procid", "globaljobid", "servertime"})
SUBMITTER = _names(
    """
    name scheddname idlejobs runningjobs weightedidlejobs weightedrunningjobs lastheardfrom
    flockedjobs machine condorversion skipmatchmaking jobprioarray ocuwantedjobs heldjobs
    """
)
SCHEDD = _names(
    """
    name machine condorversion mycurrenttime maxjobsrunning totalrunningjobs curbmatchmaking
    recentdaemoncoredutycycle transferqueuenumwaitingtoupload transferqueuemaxuploading
    effectiveflocklist totalflockedjobs htcondorceversion
    """
)
USER = _names("user name maxjobsrunning")
ACCOUNT = _names(
    """
    name isaccountinggroup priority priorityfactor weightedresourcesused floor ceiling
    submittershare submitterlimit configquota effectivequota requested surpluspolicy lastupdate
    negotiatorname
    """
)

_PRIVATE = re.compile(
    r"capability|\w*claimid\w*|_condor_priv\w*|env|env[12]|environment\w*|\w*args|\w*arguments"
    r"|ec2\w*|\w*password\w*"
    r"|transfer(?:key|input|output\w*|checkpoint\w*|plugins|socket)|outputdestination|authtoken\w*"
    r"|\w*tokens?file"
    r"|x509userproxy|notifyuser|authenticatedidentity|\w*cmd|\w*iwd|in|out|err|userlog"
    r"|\w*dagman\w*log|jobbatchname"
    r"|\w*dir|\w*path|myaddress|addressv1|\w*ipaddr"
)


def is_private(name: str) -> bool:
    return name in REASONS or _PRIVATE.fullmatch(name) is not None


def only(ads: Iterable[Ad], names: set[str] | frozenset[str]) -> list[Ad]:
    """Most ads have no others, and are not copied."""
    return [
        ad if names.issuperset(ad) else {name: text for name, text in ad.items() if name in names}
        for ad in ads
    ]
