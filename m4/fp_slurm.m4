# FP_SLURM: find Slurm's headers, its release, and where its plugins go.
# Debian ships no slurm.pc, so pkg-config is of no use here.
AC_DEFUN([FP_SLURM], [
  AC_ARG_WITH([slurm],
    [AS_HELP_STRING([--with-slurm=PREFIX], [where Slurm is installed])],
    [AS_CASE([$withval], [yes | no], [], [
      AS_IF([test ! -f "$withval/include/slurm/spank.h"],
        [AC_MSG_ERROR([$withval/include/slurm/spank.h does not exist])])
      SLURM_CPPFLAGS="-isystem $withval/include"])])
  AC_SUBST([SLURM_CPPFLAGS])

  fp_saved_CPPFLAGS=$CPPFLAGS
  CPPFLAGS="$SLURM_CPPFLAGS $CPPFLAGS"
  AC_CHECK_HEADER([slurm/spank.h], [],
    [AC_MSG_ERROR([slurm/spank.h is missing: install libslurm-dev or slurm-devel, or use --with-slurm=PREFIX])],
    [[#include <stdint.h>]])
  AC_MSG_CHECKING([Slurm's release])
  AC_COMPUTE_INT([fp_slurm_number], [SLURM_VERSION_NUMBER], [[#include <slurm/slurm_version.h>]],
    [AC_MSG_ERROR([cannot tell; Slurm 22.05 or later is needed])])
  CPPFLAGS=$fp_saved_CPPFLAGS

  fp_slurm_year=$((fp_slurm_number >> 16))
  fp_slurm_month=$((fp_slurm_number >> 8 & 255))
  SLURM_VERSION=$(printf %d.%02d $fp_slurm_year $fp_slurm_month)
  AC_MSG_RESULT([$SLURM_VERSION])
  AS_IF([test $fp_slurm_year -lt 22], [AC_MSG_ERROR([Slurm 22.05 or later is needed])])
  AC_SUBST([SLURM_VERSION])
  AC_DEFINE_UNQUOTED([SLURM_BUILT_FOR], ["$SLURM_VERSION"], [Slurm's release, as text.])
  AC_DEFINE_UNQUOTED([SLURM_RELEASE], [$((fp_slurm_year * 100 + fp_slurm_month))],
    [Slurm's release: 2205 for 22.05.])

  AC_ARG_WITH([plugindir],
    [AS_HELP_STRING([--with-plugindir=DIR], [where the plugin goes @<:@LIBDIR/slurm@:>@])],
    [slurmplugindir=$withval], [slurmplugindir='${libdir}/slurm'])
  AC_SUBST([slurmplugindir])
])
