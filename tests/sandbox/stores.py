"""MySQL and RabbitMQ, configured for speed: nothing here has to survive a crash."""

import os
import socket

from . import processes
from .config import ETC
from .install import install_stores
from .layout import APIS, DB_PORT, EPMD_PORT, LOGS, MQ_CLUSTER_PORT, MQ_PORT, RUN, STATE

DATABASES = [*APIS, "nova_api", "nova_cell0"]


def create_databases() -> None:
    script = ETC / "databases.sql"
    script.write_text("".join(f"CREATE DATABASE {name};\n" for name in DATABASES))
    processes.run_process("mysql", *_build_mysqld_command(), "--initialize-insecure", f"--init-file={script}")


def start_mysql() -> None:
    processes.start_process(
        "mysql",
        *_build_mysqld_command(),
        f"--port={DB_PORT}",
        "--bind-address=127.0.0.1",
        "--socket=",
        "--mysqlx=OFF",
        "--max-connections=5000",  # Cinder keeps discarding its pool, whose connections stay open.
    )


def start_rabbitmq() -> None:
    prefix = install_stores()
    (ETC / "rabbitmq.conf").write_text(
        f"listeners.tcp.1 = 127.0.0.1:{MQ_PORT}\n"
        "distribution.listener.interface = 127.0.0.1\n"
        "collect_statistics_interval = 3600000\n"
        "log.console = true\nlog.console.level = warning\nlog.file = false\n"
    )
    # By default Erlang starts a port mapper on every interface, which keeps running after the sandbox stops.
    processes.start_process("epmd", prefix / "bin/epmd", "-address", "127.0.0.1", "-port", EPMD_PORT)
    processes.wait_until_ready("epmd", lambda: is_listening(EPMD_PORT))
    processes.start_process(
        "rabbitmq",
        prefix / "lib/rabbitmq/sbin/rabbitmq-server",
        PATH=f"{prefix}/bin:{os.defpath}",
        ERL_EPMD_ADDRESS="127.0.0.1",
        ERL_EPMD_PORT=EPMD_PORT,
        RABBITMQ_NODENAME="sandbox@localhost",
        RABBITMQ_DIST_PORT=MQ_CLUSTER_PORT,
        RABBITMQ_CONFIG_FILE=ETC / "rabbitmq.conf",
        RABBITMQ_ENABLED_PLUGINS_FILE=ETC / "rabbitmq-plugins",
        RABBITMQ_MNESIA_BASE=RUN / "rabbitmq",
        RABBITMQ_LOG_BASE=LOGS,
        # One scheduler that does not spin while idle.
        RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS="+S 1 +sbwt none +sbwtdcpu none +sbwtdio none",
    )


def wait_for_mysql() -> None:
    processes.wait_until_ready("mysql", _is_mysql_ready)


def wait_for_rabbitmq() -> None:
    processes.wait_until_ready("rabbitmq", lambda: is_listening(MQ_PORT))


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def _is_mysql_ready() -> bool:
    with socket.create_connection(("127.0.0.1", DB_PORT), timeout=5) as client:
        return bool(client.recv(1))


def _build_mysqld_command() -> list[object]:
    return [
        install_stores() / "bin/mysqld",
        "--no-defaults",
        *(["--user=root"] if os.geteuid() == 0 else []),
        f"--datadir={STATE}/mysql",
        "--character-set-server=utf8mb3",
        "--restrict-fk-on-non-standard-key=OFF",  # Old migrations have such keys.
        "--tls-version=",
        "--auto-generate-certs=OFF",
        "--skip-log-bin",
        "--performance-schema=OFF",
        "--innodb-doublewrite=OFF",
        "--innodb-file-per-table=OFF",
        "--innodb-flush-log-at-trx-commit=0",
        "--innodb-flush-method=nosync",
        "--innodb-log-writer-threads=OFF",
        "--innodb-use-native-aio=OFF",
        "--innodb-redo-log-capacity=64M",
    ]
