-- A reservoir cascade in the tables of SL 323-2011, hourly from 2020. psql sets :hours and :seed.

select setseed(1.0 / (1 + abs(:seed)));

create table st_stbprp_b (
  stcd char(8) primary key, stnm varchar(30), rvnm varchar(30),
  lgtd numeric(10, 6), lttd numeric(10, 6), addvcd char(6), sttp char(2));
create table st_rsvr_r (
  stcd char(8), tm timestamp, rz numeric(7, 3), inq numeric(9, 3), w numeric(9, 3),
  blrz numeric(7, 3), otq numeric(9, 3), rwptn char(1), primary key (stcd, tm));
create table st_river_r (
  stcd char(8), tm timestamp, z numeric(7, 3), q numeric(9, 3), wptn char(1),
  primary key (stcd, tm));
create table st_pptn_r (
  stcd char(8), tm timestamp, drp numeric(5, 1), intv numeric(5, 2), primary key (stcd, tm));

insert into st_stbprp_b
select 60100000 + n, kind || n, '金沙江', 100 + 5 * random(), 26 + 3 * random(), '530600', sttp
from (values ('RR', '水库', 1, 10), ('ZQ', '水文站', 11, 20), ('PP', '雨量站', 21, 40))
  as kinds (sttp, kind, low, high), generate_series(low, high) as n;

create temporary view readings as
select stcd, sttp, timestamp '2020-01-01' + h * interval '1 hour' as tm,
  (1 - cos(2 * pi() * h / 8766)) / 2 as wet
from generate_series(0, :hours - 1) as h, st_stbprp_b order by h, stcd;

insert into st_rsvr_r
select stcd, tm, 560 + 35 * wet + random(),
  case when random() > 0.01 then 1500 + 9000 * wet + 500 * random() end,
  6000 + 5000 * wet + 20 * random(), 375 + 5 * random(), 1500 + 8000 * wet + 500 * random(), '6'
from readings where sttp = 'RR';
insert into st_river_r
select stcd, tm, 260 + 12 * wet + random(), 1500 + 9000 * wet + 500 * random(), '6'
from readings where sttp = 'ZQ';
insert into st_pptn_r
select stcd, tm, case when random() < 0.2 * wet then 12 * random() else 0 end, 1
from readings where sttp = 'PP';

create index on st_rsvr_r (tm);
create index on st_pptn_r (tm);
vacuum analyze;
