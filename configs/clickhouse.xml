<?xml version="1.0"?>
<!--
  A ClickHouse server for a first try of `profkit push`. It listens on this machine alone, has no
  password, and keeps its data in the folder clickhouse-data of the current one.

    clickhouse-server -C clickhouse.xml
    profkit push clickhouse://localhost:8124/profiles perf.data
-->
<yandex>
    <listen_host>127.0.0.1</listen_host>
    <http_port>8124</http_port>
    <path>clickhouse-data/</path>
    <mark_cache_size>268435456</mark_cache_size>
    <logger><console>true</console><level>warning</level></logger>
    <profiles><default/></profiles>
    <quotas><default/></quotas>
    <users>
        <default>
            <password/>
            <networks><ip>127.0.0.1</ip></networks>
            <profile>default</profile>
            <quota>default</quota>
        </default>
    </users>
</yandex>
