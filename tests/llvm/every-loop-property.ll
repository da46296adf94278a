target triple = "spir64"

define void @f(ptr %p, i1 %again) !dbg !23 {
  br label %everything
everything:
  %x = load i32, ptr %p, !llvm.access.group !10
  store i32 %x, ptr %p, !llvm.access.group !{!10, !11}
  br i1 %again, label %everything, label %opposites, !llvm.loop !0
opposites:
  br i1 %again, label %opposites, label %shared, !llvm.loop !2
shared:
  br label %shared, !llvm.loop !2
}

!0 = distinct !{!0,
  !DILocation(line: 1, column: 2, scope: !23),
  !DILocation(line: 3, column: 4, scope: !23),
  !{!"llvm.loop.disable_nonforced"},
  !{!"llvm.loop.mustprogress"},
  !{!"llvm.loop.isvectorized", i32 1},
  !{!"llvm.loop.parallel_accesses", !10, !11},
  !{!"llvm.loop.vectorize.enable", i1 true},
  !{!"llvm.loop.vectorize.predicate.enable", i1 true},
  !{!"llvm.loop.vectorize.scalable.enable", i1 false},
  !{!"llvm.loop.vectorize.width", i32 4},
  !{!"llvm.loop.vectorize.followup_vectorized", !1},
  !{!"llvm.loop.vectorize.followup_epilogue", !2},
  !{!"llvm.loop.vectorize.followup_all", !1},
  !{!"llvm.loop.interleave.count", i32 2},
  !{!"llvm.loop.unroll.enable"},
  !{!"llvm.loop.unroll.count", i32 3},
  !{!"llvm.loop.unroll.runtime.disable"},
  !{!"llvm.loop.unroll.full"},
  !{!"llvm.loop.unroll.followup_unrolled", !1},
  !{!"llvm.loop.unroll.followup_remainder", !2},
  !{!"llvm.loop.unroll.followup_all", !1},
  !{!"llvm.loop.unroll_and_jam.disable"},
  !{!"llvm.loop.unroll_and_jam.count", i32 5},
  !{!"llvm.loop.unroll_and_jam.followup_outer", !1},
  !{!"llvm.loop.unroll_and_jam.followup_inner", !2},
  !{!"llvm.loop.unroll_and_jam.followup_remainder_outer", !1},
  !{!"llvm.loop.unroll_and_jam.followup_remainder_inner", !2},
  !{!"llvm.loop.unroll_and_jam.followup_all", !1},
  !{!"llvm.licm.disable"},
  !{!"llvm.loop.licm_versioning.disable"},
  !{!"llvm.loop.distribute.enable", i1 false},
  !{!"llvm.loop.distribute.followup_coincident", !1},
  !{!"llvm.loop.distribute.followup_sequential", !2},
  !{!"llvm.loop.distribute.followup_fallback", !1},
  !{!"llvm.loop.distribute.followup_all", !2},
  !{!"llvm.loop.pipeline.disable", i1 false},
  !{!"llvm.loop.pipeline.initiationinterval", i32 6},
  !{!"llvm.loop.peeled.count", i32 7},
  !{!"llvm.loop.unswitch.partial.disable"}
}
!1 = distinct !{!1, !{!"llvm.loop.disable_nonforced"}}
!2 = distinct !{!2,
  !{!"llvm.loop.isvectorized", i32 0},
  !{!"llvm.loop.vectorize.enable", i1 false},
  !{!"llvm.loop.unroll.disable"},
  !{!"llvm.loop.unroll_and_jam.enable"},
  !{!"llvm.loop.distribute.enable", i1 true},
  !{!"llvm.loop.pipeline.disable", i1 true}
}
!10 = distinct !{}
!11 = distinct !{}

!llvm.module.flags = !{!20}
!llvm.dbg.cu = !{!21}
!20 = !{i32 2, !"Debug Info Version", i32 3}
!21 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !22)
!22 = !DIFile(filename: "a.cl", directory: "")
!23 = distinct !DISubprogram(name: "f", file: !22, spFlags: DISPFlagDefinition, unit: !21)
