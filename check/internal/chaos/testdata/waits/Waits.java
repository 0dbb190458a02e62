import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.SocketTimeoutException;
import java.nio.channels.Selector;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Waits a minute in each of Java's ways, and checks that a minute has passed. */
public class Waits {
  static long millis = System.currentTimeMillis();
  static long nanos = System.nanoTime();

  static void tookAMinute(String what) {
    long byDate = System.currentTimeMillis() - millis;
    long byNanos = (System.nanoTime() - nanos) / 1000000;
    if (Math.abs(byDate - 60000) > 500 || Math.abs(byNanos - 60000) > 500) {
      throw new AssertionError(what + " took " + byDate + " and " + byNanos + " ms");
    }
    millis = System.currentTimeMillis();
    nanos = System.nanoTime();
  }

  public static void main(String[] args) throws Exception {
    Thread.sleep(60000);
    tookAMinute("sleep");
    ScheduledExecutorService executor = Executors.newScheduledThreadPool(1);
    executor.schedule(executor::shutdown, 1, TimeUnit.MINUTES).get();
    tookAMinute("an executor");
    Selector.open().select(60000);
    tookAMinute("select");
    try (DatagramSocket socket = new DatagramSocket(7000)) {
      socket.setSoTimeout(60000);
      socket.receive(new DatagramPacket(new byte[1], 1));
    } catch (SocketTimeoutException expected) {
      tookAMinute("receive");
    }
    System.out.println("leader 3");
  }
}
