#!/usr/bin/env bash
# Runs each of ffmpeg's OpenCL filters under `kiln exec --strict` on the PTX emulator, and compares its
# frames with those of pocl 7.1 without Kiln.
# Usage: scripts/conformance/ffmpeg.sh [PATTERN], where PATTERN picks jobs by their names.
# KILN names the program to test, in place of a fresh release build.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/setup.sh

pattern=${1:-}
passed=0 failed=0

# clip FORMAT [SOURCE] is a few noisy frames on the device. No side is a multiple of a group's.
clip() {
    echo "${2:-testsrc2=size=100x68}:rate=25:duration=0.16,noise=alls=24:allf=t,format=$1,hwupload"
}

on_emulator() {
    OCL_ICD_VENDORS=$(emulator) "$KILN" exec --strict --route ptx -- "$@"
}

# pocl 7.1 needs its own libstdc++, and ffmpeg would load the system's first.
# Fresh memory from `malloc` holds zeros, for tonemap.
on_pocl() {
    MALLOC_PERTURB_=255 LD_PRELOAD=$peers/pocl-7.1/lib/libstdc++.so.6 \
        OCL_ICD_VENDORS=$(vendors_of pocl-7.1) "$@"
}

# frames FILE GRAPH DRIVER saves what the graph makes, as raw bytes.
frames() {
    "$3" ffmpeg -nostdin -loglevel warning -init_hw_device opencl=device -filter_hw_device device \
        -filter_complex "$2" -f rawvideo "$1.raw" >"$1.txt" 2>&1
}

# Prints the largest difference of two bytes, and the number of bytes that differ.
difference() {
    { cmp -l "$1" "$2" || true; } | awk '
        function byte(octal) { return int(octal / 100) * 64 + int(octal / 10) % 10 * 8 + octal % 10 }
        { apart = byte($2) - byte($3); if (apart < 0) apart = -apart; if (apart > most) most = apart }
        END { print most + 0, NR }'
}

# job NAME TOLERANCE FORMAT GRAPH [FILTER], where TOLERANCE is how far any byte may be off: 1 where
# rounding may tip it. FILTER runs on the host afterwards.
job() {
    local name=$1 tolerance=$2 graph="$4,hwdownload,format=$3,${5:-null}" most count
    [[ $name =~ $pattern ]] || return 0
    local ours=$logs/$name theirs=$logs/$name-pocl verdict="did not run"
    if frames "$theirs" "$graph" on_pocl &&
        frames "$ours" "$graph" on_emulator &&
        grep -Eq '^kiln: \w+ +ptx ' "$ours.txt" && [ -s "$ours.raw" ] &&
        [ "$(wc -c <"$ours.raw")" = "$(wc -c <"$theirs.raw")" ]; then
        read -r most count < <(difference "$ours.raw" "$theirs.raw")
        verdict="$count of $(wc -c <"$ours.raw") bytes differ, by up to $most"
        if [ "$most" -le "$tolerance" ]; then
            echo "$name: $verdict"
            passed=$((passed + 1))
            return
        fi
    fi
    echo "FAILED $name: $verdict"
    failed=$((failed + 1))
}

need_ffmpeg
need_peers
need_suite ffmpeg
yuv=$(clip yuv420p)
rgba=$(clip rgba)
bars=smptebars=size=100x68
own=scripts/conformance/ffmpeg.cl

job avgblur 1 yuv420p "$yuv,avgblur_opencl=sizeX=3:sizeY=2"
job boxblur 1 yuv420p "$yuv,boxblur_opencl=luma_radius=2:luma_power=2"
job colorkey 0 rgba "$rgba,colorkey_opencl=color=red:similarity=0.41"
job colorkey-blend 1 rgba "$rgba,colorkey_opencl=color=red:similarity=0.2:blend=0.5"
job convolution 1 yuv420p "$yuv,convolution_opencl=0m=1 2 1 2 4 2 1 2 1:0rdiv=1/17:1m=0 -1 0 -1 5 -1 0 -1 0"
job dilation 0 yuv420p "$yuv,dilation_opencl=threshold0=30:coordinates=231"
job erosion 0 yuv420p "$yuv,erosion_opencl=threshold0=30:coordinates=231"
job nlmeans 1 yuv420p "$yuv,nlmeans_opencl=s=8:p=3:r=5"
job overlay 0 yuv420p "${yuv}[a];$(clip yuv420p smptebars=size=40x30)[b];[a][b]overlay_opencl=x=10:y=6"
job overlay-alpha 1 yuv420p "${yuv}[a];$(clip yuva420p testsrc2=size=40x30:alpha=100)[b];[a][b]overlay_opencl"
job pad 0 yuv420p "$yuv,pad_opencl=w=120:h=90:x=8:y=12:color=violet"
job prewitt 1 yuv420p "$yuv,prewitt_opencl=scale=0.7:delta=10"
job roberts 1 yuv420p "$yuv,roberts_opencl=scale=2"
job sobel 1 nv12 "$(clip nv12),sobel_opencl"
job transpose 0 rgba "$rgba,transpose_opencl=dir=clock"
job unsharp 1 yuv420p "$yuv,unsharp_opencl=lx=5:ly=7:la=1.5:ca=0.5"
# It reads outside the frame, with a sampler that leaves that undefined.
job unsharp-wide 1 yuv420p "$yuv,unsharp_opencl=lx=19:ly=19" crop=iw-20:ih-20
map="nullsrc=size=100x68:rate=25:duration=0.16,format=gray16,geq"
for method in near linear; do
    job "remap-$method" 1 rgba "${rgba}[a];$map=1+X*0.7+Y/3,hwupload[x];$map=54-Y*0.7+X/9,hwupload[y];[a][x][y]remap_opencl=interp=$method"
done
# From the second frame on, the work-items of its last group race. And it never clears its buffer.
hdr="$(clip p010),trim=end_frame=1,setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc"
for curve in linear gamma clip reinhard hable mobius; do
    KILN_EMULATOR_ZEROS=1 job "tonemap-$curve" 1 nv12 "$hdr,tonemap_opencl=tonemap=$curve:t=bt709:p=bt709:m=bt709:format=nv12"
done
for transition in fade wipeleft wipeup slideright slidedown; do
    job "xfade-$transition" 1 rgba "${rgba}[a];$(clip rgba $bars)[b];[a][b]xfade_opencl=$transition:duration=0.12:offset=0.02"
done
# It interpolates twice.
job deshake 2 yuv420p "testsrc2=size=144x112:rate=25:duration=0.2,crop=128:96:8+3*sin(2*n):8+3*cos(3*n),format=yuv420p,hwupload,deshake_opencl"
job program 1 rgba "${rgba}[a];$(clip rgba $bars)[b];[a][b]program_opencl=source=$own:kernel=swirl:inputs=2"
job source 1 rgba "openclsrc=source=$own:kernel=rings:size=100x68:format=rgba,trim=end_frame=3"

echo "ffmpeg on the emulator: $passed of $((passed + failed)) jobs pass; the logs are in $logs"
[ "$failed" = 0 ] && [ "$passed" -gt 0 ]
