import { expect } from 'chai';
import { redact, redactText } from '../../../controller/cli/redact.ts';

describe('redaction', () => {
  it("hides where a policy's notifications go", () => {
    const url = 'https://hooks.example/services/CANARY';
    const spec = {
      errorNotification: { destination: { slack: { url } } },
      actions: [{ notification: { destination: url } }],
    };
    expect(JSON.stringify(redact({ spec })))
      .to.contain('slack')
      .and.not.contain('CANARY');
  });

  it('hides headers, the masking salt, and a value below a secret name', () => {
    const settings = {
      'opensearch.customHeaders': '{"X-Auth":"CANARY"}',
      'plugins.security.compliance.salt': 'CANARY',
    };
    expect(JSON.stringify(redact({ settings, token: { value: 'CANARY' } }))).not.to.contain('CANARY');
  });

  it('hides secrets in text, however they are written', () => {
    for (const line of [
      'JVM arguments [-Xms1g, -Dproxy.password=CANARY, -Xmx1g]',
      'fetching https://me:CANARY@example.com/plugin.zip',
      'fetching https://example.com/plugin.zip?X-Amz-Signature=CANARY',
      'Authorization: Bearer CANARY.CANARY',
      '{"secret_key": "two CANARY words"}',
      '{"client_secret":"CANARY"}',
      'client_secret: CANARY',
      "DB_PASS='CANARY'",
      '-----BEGIN EC PRIVATE KEY-----\nCANARY\n-----END EC PRIVATE KEY-----',
    ]) {
      expect(redactText(line)).to.contain('<hidden>').and.not.contain('CANARY');
    }
  });

  it('leaves alone what only names a Secret, and ordinary settings', () => {
    const object = {
      volumes: [{ secret: { secretName: 's3' } }],
      message: 'Secret "s3" does not exist.',
      'http.port': 9200,
    };
    expect(redact(object)).to.eql(object);
  });

  it('looks inside JSON that is kept as text, and hides a number too', () => {
    const data = { 'opensearch.yml': JSON.stringify({ 'a.password': 1234, 'a.b': 'c' }) };
    expect(redact(data)).to.eql({ 'opensearch.yml': { 'a.password': '<hidden>', 'a.b': 'c' } });
  });
});
