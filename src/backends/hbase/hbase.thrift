// The part of HBase's Thrift2 interface that hymet calls. Names of calls and numbers of fields are
// the gateway's. An enumeration is an i32 on the wire.

namespace cpp thrift2

struct TTimeRange { 1: required i64 minStamp, 2: required i64 maxStamp }
struct TColumn { 1: required binary family, 2: optional binary qualifier }
struct TColumnValue {
  1: required binary family, 2: required binary qualifier, 3: required binary value,
  4: optional i64 timestamp
}
struct TResult { 1: optional binary row, 2: required list<TColumnValue> columnValues }
struct TGet {
  1: required binary row, 2: required list<TColumn> columns, 4: required TTimeRange timeRange,
  5: required i32 maxVersions
}
struct TScan {
  1: required binary startRow, 2: required binary stopRow, 3: required list<TColumn> columns,
  4: required i32 caching, 5: required i32 maxVersions, 6: required TTimeRange timeRange,
  11: required bool reversed, 15: required i32 limit
}
struct TPut {
  1: required binary row, 2: required list<TColumnValue> columnValues, 3: required i64 timestamp
}
struct TDelete { 1: required binary row, 3: optional i64 timestamp }

struct TNamespaceDescriptor { 1: required string name }
struct TTableName { 1: required binary ns, 2: required binary qualifier }
struct TColumnFamilyDescriptor {
  1: required binary name, 6: optional i32 compressionType, 10: required i32 maxVersions
}
struct TTableDescriptor {
  1: required TTableName tableName, 2: required list<TColumnFamilyDescriptor> columns
}

exception TIOError { 1: optional string message }

service THBaseService {
  list<TResult> getMultiple(1: binary table, 2: list<TGet> gets) throws (1: TIOError io)
  list<TResult> getScannerResults(1: binary table, 2: TScan scan, 3: i32 numRows)
      throws (1: TIOError io)
  void putMultiple(1: binary table, 2: list<TPut> puts) throws (1: TIOError io)
  bool checkAndPut(1: binary table, 2: binary row, 3: binary family, 4: binary qualifier,
                   5: binary value, 6: TPut put) throws (1: TIOError io)
  list<TDelete> deleteMultiple(1: binary table, 2: list<TDelete> deletes) throws (1: TIOError io)

  void createNamespace(1: TNamespaceDescriptor descriptor) throws (1: TIOError io)
  void createTable(1: TTableDescriptor descriptor, 2: list<binary> splitKeys) throws (1: TIOError io)
  bool tableExists(1: TTableName name) throws (1: TIOError io)
  bool isTableAvailable(1: TTableName name) throws (1: TIOError io)
  void disableTable(1: TTableName name) throws (1: TIOError io)
  void deleteTable(1: TTableName name) throws (1: TIOError io)
}
