# shellcheck shell=bash
# Where hashcat's kernels are, and the options that hashcat builds them with for a CPU. Source this file.

hashcat=/usr/share/hashcat/OpenCL

# shellcheck disable=SC2034
hashcat_options=(
    -w -I "$hashcat" -DINCLUDE_PATH="$hashcat" '-DXM2S(x)=#x' '-DM2S(x)=XM2S(x)' -DKERNEL_STATIC
    -DLOCAL_MEM_TYPE=2 -DVENDOR_ID=64 -DDEVICE_TYPE=2 -DVECT_SIZE=1
    -DDGST_R0=0 -DDGST_R1=1 -DDGST_R2=2 -DDGST_R3=3 -DDGST_ELEM=4
    -DKERN_TYPE=0 -DATTACK_EXEC=11 -DATTACK_KERN=0 -DATTACK_MODE=0
    # Single hash modes add these.
    -DFIXED_LOCAL_SIZE=8 -DFIXED_LOCAL_SIZE_COMP=8 -DDESCRYPT_SALT=0
    -DSCRYPT_N=1024 -DSCRYPT_R=1 -DSCRYPT_P=1 -DSCRYPT_TMTO=1 -DSCRYPT_TMP_ELEM=8
)
