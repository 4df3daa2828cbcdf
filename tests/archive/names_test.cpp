#include <gtest/gtest.h>

#include "archive/file_format.hpp"
#include "archive/file_name.hpp"
#include "archive/name_reading.hpp"
#include "core/time_text.hpp"

namespace hymet {
namespace {

/// Time, code and station, between spaces.
std::string said_by(std::string_view name) {
  const NameReading reading = read_name(name);
  std::string said = reading.time ? format_time(Time::instant(*reading.time)) : "no time";
  for (const std::string& word : {reading.code, reading.station}) {
    if (!word.empty()) said += ' ' + word;
  }
  return said;
}

TEST(FileNames, WmoAndCmaConventions) {
  EXPECT_EQ(said_by("in/Z_SURF_I_57687_20240701000500_O_AWS_FTM-CCA.txt"),
            "2024-07-01T00:05:00Z SURF_AWS 57687");
  EXPECT_EQ(said_by("Z_RADA_C_BABJ_20240702000014_P_DOR_ACHN_CREF_20240701_235400.bin"),
            "2024-07-01T23:54:00Z RADA_DOR");
  EXPECT_EQ(said_by("Z_NAFP_C_BABJ_2024070112_P_CMA-GEPS-GLB-024.grib2"),
            "2024-07-01T12:00:00Z NAFP_CMA");
  EXPECT_EQ(said_by("SEVP_NMC_RFFC_SCON_EME_ACHN_LNO_P9_20240701220016812.TXT"),
            "2024-07-01T22:00:00Z SEVP_RFFC");
  EXPECT_EQ(said_by("SURF_CLI_CHN_MUL_DAY-TEM-12001-202407.TXT"),
            "2024-07-01T00:00:00Z SURF_CLI_CHN_MUL_DAY");
  EXPECT_EQ(said_by("A57687-202407.TXT"), "2024-07-01T00:00:00Z A 57687");
  EXPECT_EQ(said_by("WIGOS_0-20000-0-57687_2024-07-01T0955.csv"),
            "2024-07-01T09:55:00Z WIGOS 0-20000-0-57687");
}

TEST(FileNames, ARunOrBulletinBeforeNewYearKeepsItsYear) {
  EXPECT_EQ(said_by("W_NAFP_C_ECMF_20250101004500_P_C1D12311800010206001"),
            "2024-12-31T18:00:00Z NAFP_C1D");
  EXPECT_EQ(said_by("A_SMCI01BABJ311800CCA_C_EDZW_20250101000502.txt"),
            "2024-12-31T18:00:00Z SMCI01");
  EXPECT_EQ(said_by("A_SMCI01BABJ010000_C_EDZW_20241231235800.txt"), "2025-01-01T00:00:00Z SMCI01");
}

TEST(FileNames, TwoDigitsAreAYearOnlyInKnownConventions) {
  EXPECT_EQ(said_by("24070108.024"), "2024-07-01T00:00:00Z");
  EXPECT_EQ(said_by("20240701.000"), "2024-07-01T00:00:00Z");
  EXPECT_EQ(said_by("raa01-rw_10000-2007010550-dwd---bin"), "2020-07-01T05:50:00Z");
  EXPECT_EQ(said_by("DE1200_RV2407010830_005"), "2024-07-01T08:30:00Z");
  EXPECT_EQ(said_by("order-2407010830.pdf"), "no time");
}

TEST(FileNames, OtherNamesGiveTheirFirstPlainDate) {
  for (const char* name : {"r202407010830.png", "r_20240701_0830", "r 2024-07-01 08.30.00.png",
                           "2024_07_01-08-30", "7_20240701T083000Z_20240702"}) {
    EXPECT_EQ(said_by(name), "2024-07-01T08:30:00Z") << name;
  }
  for (const char* name : {"20240701-20241231.csv", "x_20240701_0250M.hdf", "2024-07-01.log"}) {
    EXPECT_EQ(said_by(name), "2024-07-01T00:00:00Z") << name;
  }
  for (const char* name : {"rain2019.csv", "20241301", "1719792000.bin", "202407011", "", "____"}) {
    EXPECT_EQ(said_by(name), "no time") << name;
  }
}

TEST(FileNames, OnlyPlainRelativeUtf8PathsAreNames) {
  for (const char* name : {"", "/a", "a/", "a//b", "./a", "a/../b", "..", "\xC8\xFD", "\xC0\xAF",
                           "\xED\xA0\x80", "\xE4\xB8"}) {
    EXPECT_NE(name_fault(name), "") << name;
  }
  for (const char* name : {"a", "...", "..a/b..", "三峡/水位 1.csv", "\xF0\x9F\x8C\xA7"}) {
    EXPECT_EQ(name_fault(name), "") << name;
  }
}

TEST(FileFormats, TheSignatureBeatsTheExtension) {
  EXPECT_EQ(detect_format("a.jpg", "\x89PNG\r\n\x1A\n"), "png");
  EXPECT_EQ(detect_format("a.bin", "ISMD01 BABJ 010000\r\r\nBUFR\1\1\1\4"), "bufr");
  EXPECT_EQ(detect_format("a.grib", "GRIB\1\1\1\2"), "grib2");
  EXPECT_EQ(detect_format("a.NC", "\x89HDF\r\n\x1A\n"), "netcdf");
  EXPECT_EQ(detect_format("a.hdf", "\x89HDF\r\n\x1A\n"), "hdf5");
  EXPECT_EQ(detect_format("a.TXT", "GRIB is a format"), "txt");
  EXPECT_EQ(detect_format("a.b/c.024", "?"), "");
}

}  // namespace
}  // namespace hymet
