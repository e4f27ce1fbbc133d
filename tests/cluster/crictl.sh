#!/bin/sh
# A stand-in for crictl and nerdctl, which no package source has. It implements what kubespray calls.
set -eu
ctr="/usr/local/bin/ctr --namespace k8s.io"
case $1 in
    completion) ;;
    pods) $ctr containers list --quiet "labels.\"io.cri-containerd.kind\"==sandbox,labels.\"io.kubernetes.pod.name\"~=\"$3\"" ;;
    stopp)
        uid=$($ctr containers info "$2" | sed -n 's/.*"io.kubernetes.pod.uid": "\([^"]*\)".*/\1/p' | head -n 1)
        for id in $($ctr containers list --quiet "labels.\"io.kubernetes.pod.uid\"==\"$uid\""); do
            $ctr tasks kill --signal KILL "$id" 2>/dev/null || true
        done
        ;;
    rmp) ;; # The kubelet removes a stopped sandbox.
    *) echo "$0: the stand-in does not implement $1" >&2 && exit 2 ;;
esac
